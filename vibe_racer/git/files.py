"""A worktree's files: what is changed or untracked, staging them, and putting others in their place."""

import glob
from collections.abc import Iterable

from vibe_racer.files import DRAFT_PATTERN
from vibe_racer.git import peek
from vibe_racer.git.repo import PLAIN_DIFF, GitError, LinkedRepo, Repo, literal, nul_separated

DRAFTS = (DRAFT_PATTERN, ".*.sw[op]", ".#*", ".DS_Store", "*.tmp.[0-9]*." + "[0-9a-f]" * 12)
"""The drafts of editors, and those that we and `claude` leave when killed in the middle of a write."""
_FLAT = ("--no-renames", "--ignore-submodules=dirty")
_PATHS_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def _outside(folder: str) -> tuple[str, ...]:
    return (".", f":(exclude,literal){folder}")


def untracked(repo: Repo) -> list[str]:
    """New files that git does not ignore. A nested repository is one entry, which ends in a slash."""
    return repo.names("ls-files", "-z", "--others", "--exclude-standard")


def untracked_entries(repo: Repo) -> list[str]:
    """The same, with a folder that holds no tracked file as one entry."""
    return repo.names("ls-files", "-z", "--others", "--exclude-standard", "--directory")


def unversioned_entries(repo: Repo) -> list[str]:
    """All that is not tracked, ignored or not, with such a folder as one entry."""
    return repo.names("ls-files", "-z", "--others", "--directory")


def ignored(repo: Repo) -> list[str]:
    """What git ignores, with a folder that is ignored as a whole as one entry."""
    entries = repo.names("status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=all", *_FLAT)
    return [entry[3:] for entry in entries if entry.startswith("!! ")]


def hidden_edits(repo: Repo) -> list[str]:
    """Tracked files whose changes git was told to overlook, with --skip-worktree or --assume-unchanged."""
    entries = repo.names("ls-files", "-z", "-v")
    paths = [entry[2:] for entry in entries if entry[0] == "S" or entry[0].islower()]
    present = [path for path in paths if (repo.top / path).is_file()]  # a sparse checkout leaves others out
    return [p for p in present if repo.run("hash-object", "--", p) != repo.run("rev-parse", f":0:{p}")]


def submodule_paths(repo: Repo) -> list[str]:
    """All that is tracked as a pointer to a commit, whether or not .gitmodules lists it."""
    entries = repo.names("ls-files", "-z", "--stage")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")]


def dirty_submodules(repo: Repo) -> list[str]:
    """Those whose own files have changed."""
    entries = repo.names("status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=none")
    fields = (entry.split(" ", 8) for entry in entries if entry.startswith("1 "))
    return [field[8] for field in fields if field[2].startswith("S") and field[2][2:] != ".."]


def status(repo: Repo) -> list[str]:
    """A line for each uncommitted change, as `git status --short` gives it."""
    return repo.names("status", "--porcelain", "-z", "--untracked-files=normal", *_FLAT)


def modified(repo: Repo) -> list[str]:
    """The tracked files that differ from the last commit."""
    entries = repo.names("status", "--porcelain", "-z", "--untracked-files=no", *_FLAT)
    return [entry[3:] for entry in entries]


def has_more_than_ticks(repo: Repo, folder: str, but_for: str) -> bool:
    """Whether a folder's files have uncommitted changes other than in lines with a checkbox."""
    paths = (literal(folder), f":(exclude,literal){folder}/{but_for}")
    return bool(repo.run("diff", "-U0", r"-I\[[ xX]*\]", *PLAIN_DIFF, "--", *paths))


def stage_code(repo: Repo, plans_dir: str, plan_dir: str) -> list[str]:
    """Stage all that lies outside the task's folder, and list it. No task changes another's state."""
    states = f":(exclude,glob){peek.task_folders(plans_dir)}/state.yml"
    repo.run("add", "--all", "--", ".", f":(exclude,glob){glob.escape(plan_dir)}/**", states)
    return repo.names("diff", "--cached", "--name-only", "--no-renames", "-z", "--", *_outside(plan_dir))


def unstage_code(repo: Repo, plan_dir: str) -> None:
    repo.run("reset", "--quiet", "--", *_outside(plan_dir))


def stage(repo: Repo, paths: Iterable[str]) -> None:
    if listed := nul_separated(map(literal, paths)):
        repo.run("add", *_PATHS_ON_STDIN, stdin=listed)


def unstage(repo: Repo, paths: Iterable[str]) -> None:
    repo.run("reset", "--quiet", *_PATHS_ON_STDIN, stdin=nul_separated(map(literal, paths)))


def has_unstaged_code(repo: Repo, plan_dir: str) -> bool:
    return bool(repo.run("diff", "--name-only", "--", *_outside(plan_dir)))


def stage_folder(repo: Repo, plan_dir: str) -> None:
    """Stage the task's folder, even where git ignores it."""
    folder = repo.top / plan_dir
    if folder.is_dir() and not folder.is_symlink():
        drafts = (f":(exclude,glob){glob.escape(plan_dir)}/**/{name}" for name in DRAFTS)
        repo.run("add", "--all", "--force", "--", literal(plan_dir), *drafts)


def has_staged(repo: Repo) -> bool:
    return not repo.succeeds("diff", "--cached", "--quiet")


def staged_tree(repo: Repo) -> str:
    return repo.run("write-tree")


def restore(repo: Repo, source: str, paths: Iterable[str]) -> None:
    """Make those paths as they are in `source`, in the worktree and in the index."""
    if listed := nul_separated(map(literal, paths)):
        repo.run("restore", f"--source={source}", "--staged", "--worktree", *_PATHS_ON_STDIN, stdin=listed)


def reset_to(repo: LinkedRepo, commit: str) -> None:
    """Only for a checkout that holds nobody's work."""
    (repo.git_dir / "HEAD").write_text(f"{commit}\n")  # detached, whatever a command did to it
    repo.run("reset", "--quiet", "--hard", "--no-recurse-submodules", commit)


def stage_tree(repo: LinkedRepo, commit: str, tree: str) -> None:
    """In the same kind of checkout: be at `commit`, with `tree` staged. No file is written."""
    repo.run("update-ref", "--no-deref", "HEAD", commit)
    repo.run("read-tree", "--reset", tree)


def uncommitted_patch(repo: Repo) -> bytes:
    return repo.raw("diff", "--binary", "--ignore-submodules", *PLAIN_DIFF, "HEAD")


def apply_patch(repo: Repo, patch: bytes) -> bool:
    """Whether it fitted."""
    try:
        repo.run("apply", "--whitespace=nowarn", stdin=patch)
    except GitError:
        return False
    return True
