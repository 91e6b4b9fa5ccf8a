"""Questions about commits, and the few ways in which we move a task's branch."""

from collections.abc import Iterable, Sequence

from vibe_racer.git import peek
from vibe_racer.git.repo import GitError, LinkedRepo, Repo, literal

TRAILER = "Vibe-Racer-Task"
_FETCH_SECONDS = 30


def empty_commit(checkout: Repo) -> str:
    """Something to fork from in a repository that has no commit yet."""
    tree = checkout.run("mktree")
    return checkout.run("commit-tree", "--no-gpg-sign", "-m", "vibe-racer: empty base", tree)


def commits_between(repo: Repo, older: Sequence[str], newer: str) -> list[str]:
    """Those that `newer` has and none of `older` has, newest first."""
    return repo.run("rev-list", newer, "--not", *older, "--").split()


def has_task_commits(repo: Repo, older: Sequence[str], newer: str) -> bool:
    """Whether the pipeline made any of those commits, for whichever task."""
    signs = (f"--grep=^{TRAILER}: ", "--grep=^vibe-racer: .* for #[0-9]")
    return bool(repo.run("rev-list", "--max-count=1", *signs, newer, "--not", *older, "--"))


def first_commit_of_task(repo: Repo, number: int, tip: str) -> str | None:
    """By the subject that the TypeScript vibe-racer gave."""
    found = repo.run("rev-list", "--reverse", f"--grep=^vibe-racer: .* for #{number}$", tip, "--").split()
    return found[0] if found else None


def changes_of_folder(repo: Repo, folder: str) -> list[str]:
    """The branch's own commits that changed the folder, newest first."""
    return repo.run("rev-list", "--first-parent", "HEAD", "--", literal(folder)).split()


def merged_in(repo: Repo, since: str) -> list[str]:
    """The commits that were merged into the branch after `since`, oldest first."""
    merges = repo.run("rev-list", "--first-parent", "--merges", "--parents", "--reverse", f"{since}..HEAD")
    return [parent for line in merges.splitlines() for parent in line.split()[2:]]


def paths_changed_by(repo: Repo, commits: Iterable[str]) -> set[str]:
    """A merge counts as changing none."""
    options = ("--stdin", "-r", "-z", "--root", "--name-only", "--no-renames", "--no-commit-id")
    return set(repo.names("diff-tree", *options, stdin="".join(f"{c}\n" for c in commits).encode()))


def made_by_hand(repo: Repo, since: str, our_name_for_edits: str) -> list[str]:
    """The branch's own commits that hold the operator's work: theirs, and ours of what they left."""
    own = ("rev-list", "--first-parent", "--no-merges", f"{since}..HEAD")
    theirs = repo.run(*own, "--invert-grep", f"--grep=^{TRAILER}: ", "--")
    return [*theirs.split(), *repo.run(*own, f"--grep={our_name_for_edits}", "--").split()]


def stashes(repo: Repo, branch: str) -> set[str]:
    """Those that were made on `branch`. All of a repository's worktrees share one list."""
    entries = (
        peek.ask(repo.top, "log", "--walk-reflogs", "--format=%H %gs", "refs/stash", "--") or ""
    ).splitlines()
    return {entry.split()[0] for entry in entries if f"n {branch}: " in entry}  # "On b: " or "WIP on b: "


def is_merged(checkout: Repo, branch: str, base: str, folder: str) -> bool:
    """Whether `base` holds all of the branch's work, through a merge, a squash or a rebase."""
    if peek.is_ancestor(checkout.top, branch, base):
        return True
    if not checkout.run("rev-list", "--max-count=1", f"{branch}..{base}", "--", literal(folder)):
        return False  # any of those would have brought the task's folder
    if not (fork := peek.merge_base(checkout.top, branch, base)):
        return False
    paths = set(checkout.names("diff", "--name-only", "--no-renames", "-z", fork, branch))
    # The base may have moved on since: look for a commit at which all those paths were as on the branch.
    probe = [literal(path) for path in sorted(paths)[:500]]
    for commit in checkout.run("rev-list", "--max-count=200", f"{fork}..{base}", "--", *probe).split():
        if paths.isdisjoint(checkout.names("diff", "--name-only", "--no-renames", "-z", commit, branch)):
            return True
        merged = peek.ask(checkout.top, "merge-tree", "--write-tree", commit, branch)
        if merged == checkout.run("rev-parse", f"{commit}^{{tree}}"):
            return True
    return False


def position(repo: Repo) -> tuple[str, str]:
    """The commit and the branch that are checked out. The branch is `HEAD` when there is none."""
    commit, ref = repo.run("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split()
    return commit, ref.removeprefix("refs/heads/")


def put_branch_back(repo: LinkedRepo, branch: str, commit: str) -> None:
    """The files stay as they are."""
    repo.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    repo.run("update-ref", "-m", "vibe-racer: only the pipeline commits", f"refs/heads/{branch}", commit)
    repo.run("reset", "--quiet")


def rebase(repo: LinkedRepo, old_base: str, new_base: str) -> None:
    try:
        repo.run("rebase", "--quiet", "--autostash", "--onto", new_base, old_base, seconds=60)
    except GitError:
        repo.succeeds("rebase", "--abort")
        raise


def fetch(checkout: Repo) -> None:
    checkout.run("fetch", "--quiet", seconds=_FETCH_SECONDS)


def keep_branch(checkout: Repo, branch: str, ref: str) -> None:
    checkout.run("update-ref", ref, f"refs/heads/{branch}")


def restore_branch(checkout: Repo, branch: str, ref: str) -> None:
    checkout.run("branch", "--no-track", branch, ref)


def arrivals(repo: Repo) -> tuple[str, str] | None:
    """The two parents of the branch's newest merge."""
    merge = repo.run("rev-list", "--first-parent", "--merges", "--parents", "-1", "HEAD").split()
    return (merge[1], merge[2]) if merge else None


def delete_branch(checkout: Repo, branch: str) -> None:
    checkout.run("branch", "-D", branch)
