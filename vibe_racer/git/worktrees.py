"""Creating, repairing and removing a task's worktree."""

import os
import shutil
from pathlib import Path

from vibe_racer.git import peek
from vibe_racer.git.repo import Repo, literal


def empty_commit(checkout: Repo) -> str:
    """Something to fork from in a repository that has no commit yet."""
    tree = checkout.run("mktree")
    return checkout.run("commit-tree", "--no-gpg-sign", "-m", "vibe-racer: empty base", tree)


def admin_dir(path: Path) -> Path | None:
    """The git folder that the worktree at `path` points to."""
    pointer = path / ".git"
    text = os.fsdecode(pointer.read_bytes()) if pointer.is_file() else ""
    return (path / text.removeprefix("gitdir: ").strip()).resolve() if text else None


def is_sound(path: Path, common_dir: Path) -> bool:
    admin = admin_dir(path)
    return admin is not None and admin.parent.parent == common_dir and (admin / "HEAD").exists()


def record_of(common_dir: Path, path: Path) -> Path | None:
    for record in common_dir.glob("worktrees/*/gitdir"):
        if (record.parent / os.fsdecode(record.read_bytes()).strip()).resolve() == path / ".git":
            return record.parent
    return None


def forget(common_dir: Path, path: Path) -> None:
    """Drop git's record of one worktree. `git worktree prune` would drop the user's absent ones too."""
    if record := record_of(common_dir, path):
        shutil.rmtree(record)


def add(checkout: Repo, path: Path, branch: str, start: str | None) -> Repo:
    """A worktree with no files yet; `populate` writes them. With `start`, the branch is new."""
    target = ["--no-track", "-b", branch, str(path), start] if start else [str(path), branch]
    checkout.run("worktree", "add", "--quiet", "--no-checkout", *target)
    return Repo(path)


def is_populated(path: Path) -> bool:
    admin = admin_dir(path)
    return admin is not None and (admin / "index").exists()


def populate(checkout: Repo, tree: Repo) -> None:
    """Write the files that are missing. The index comes last, as the sign that this has finished."""
    draft = tree.git_dir / "index.draft"
    draft.with_suffix(".draft.lock").unlink(missing_ok=True)
    drafting = Repo(tree.top, draft)
    drafting.run("read-tree", "HEAD")
    missing = drafting.raw("ls-files", "-z", "--deleted")
    drafting.run("checkout-index", "--index", "--force", "-z", "--stdin", stdin=missing)
    for path, name in tree.submodules().items():
        if (checkout.top / path / ".git").exists():  # cloned from the user's copy: no network, no login
            source = ("-c", f"submodule.{name}.url={checkout.top / path}", "-c", "protocol.file.allow=always")
            active = ("-c", f"submodule.{name}.active=true")
            drafting.run(*source, *active, "submodule", "update", "--init", "--recursive", "--", path)
    draft.replace(tree.git_dir / "index")


def remove(common_dir: Path, path: Path) -> None:
    if path.exists():
        shutil.rmtree(path)
    forget(common_dir, path)


def is_merged(checkout: Repo, branch: str, base: str) -> bool:
    """Whether `base` holds all of the branch's work, through a merge, a squash or a rebase."""
    if checkout.succeeds("merge-base", "--is-ancestor", branch, base):
        return True
    if not (fork := peek.ask(checkout.top, "merge-base", branch, base)):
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
