"""Creating and repairing linked worktrees, with their submodules."""

import os
import shutil
import time
from pathlib import Path

from vibe_racer.git import files
from vibe_racer.git.repo import LinkedRepo, Repo

_DEAD_LOCK_SECONDS = 2


def _pointed_at(pointer: Path) -> Path | None:
    if not pointer.is_file():
        return None
    return (pointer.parent / os.fsdecode(pointer.read_bytes()).removeprefix("gitdir: ").strip()).resolve()


def git_dir_of(path: Path, common_dir: Path) -> Path | None:
    """git's folder for the worktree at `path`, if each points at the other."""
    git_dir = _pointed_at(path / ".git")
    if git_dir is None or git_dir.parent.parent != common_dir or not (git_dir / "HEAD").exists():
        return None
    return git_dir if _pointed_at(git_dir / "gitdir") == path / ".git" else None


def record_of(common_dir: Path, path: Path) -> Path | None:
    """git's folder for the worktree at `path`, whatever the worktree itself says."""
    records = common_dir.glob("worktrees/*/gitdir")
    return next((record.parent for record in records if _pointed_at(record) == path / ".git"), None)


def point(path: Path, git_dir: Path) -> None:
    """Write the file that ties a worktree to its repository."""
    (path / ".git").unlink(missing_ok=True)
    (path / ".git").write_bytes(os.fsencode(f"gitdir: {git_dir}\n"))


def forget(common_dir: Path, path: Path) -> None:
    """Drop git's record of one worktree. `git worktree prune` would drop the user's absent ones too."""
    if record := record_of(common_dir, path):
        shutil.rmtree(record)


def add(checkout: Repo, path: Path, branch: str, start: str | None) -> None:
    """A worktree with no files yet; `populate` writes them. With `start`, the branch is new."""
    target = ["--no-track", "-b", branch, str(path), start] if start else [str(path), branch]
    checkout.run("worktree", "add", "--quiet", "--no-checkout", *target)
    _make_whole(path)


def add_detached(checkout: Repo, path: Path, commit: str) -> None:
    checkout.run("worktree", "add", "--quiet", "--no-checkout", "--detach", str(path), commit)
    _make_whole(path)


def _make_whole(path: Path) -> None:
    """git gives a new worktree the patterns of a sparse checkout, which would hide files from the agent."""
    if git_dir := _pointed_at(path / ".git"):
        (git_dir / "info/sparse-checkout").unlink(missing_ok=True)


def is_populated(path: Path) -> bool:
    git_dir = _pointed_at(path / ".git")
    return git_dir is not None and (git_dir / "index").exists()


def with_draft_index(repo: LinkedRepo) -> LinkedRepo:
    """For a worktree that has no index yet: one that matches HEAD, and does not count as its own."""
    (repo.git_dir / "index.draft.lock").unlink(missing_ok=True)  # left by a run that was killed
    draft = repo.with_index(repo.git_dir / "index.draft")
    draft.run("read-tree", "HEAD")
    return draft


def populate(repo: LinkedRepo) -> None:
    """Write the files that are missing. The index comes last, as the sign that this has finished."""
    draft = with_draft_index(repo)
    missing = draft.raw("ls-files", "-z", "--deleted")
    draft.run("checkout-index", "--index", "--force", "-z", "--stdin", stdin=missing)
    update_submodules(draft)
    (repo.git_dir / "index.draft").replace(repo.git_dir / "index")


def submodules(repo: Repo) -> dict[str, str]:
    """Each submodule's name, by its path."""
    if not (repo.top / ".gitmodules").is_file():
        return {}
    query = (
        "config",
        "-z",
        "--no-includes",
        "--file",
        ".gitmodules",
        "--get-regexp",
        r"^submodule\..*\.path$",
    )
    if not repo.succeeds(*query):
        return {}
    pairs = (entry.partition("\n") for entry in repo.names(*query))
    return {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in pairs}


def update_submodules(repo: LinkedRepo) -> None:
    """They are cloned from the user's copy, which needs no network and no login."""
    for path, name in submodules(repo).items():
        if (repo.checkout / path / ".git").exists():
            overrides = {
                f"submodule.{name}.url": repo.checkout / path,
                f"submodule.{name}.active": "true",
                "protocol.file.allow": "always",
            }
            options = [part for key, value in overrides.items() for part in ("-c", f"{key}={value}")]
            repo.run(*options, "submodule", "update", "--init", "--recursive", "--checkout", "--", path)


def submodule_git_dir(repo: LinkedRepo, path: str) -> Path | None:
    """None for a submodule that is not checked out, or whose repository lies in its own folder."""
    git_dir = _pointed_at(repo.top / path / ".git")
    return git_dir if git_dir and git_dir.is_relative_to(repo.git_dir) else None


def holds_work(repo: LinkedRepo, path: str) -> bool:
    """Whether a submodule has files, changes or commits that its remote lacks."""
    if not (git_dir := submodule_git_dir(repo, path)):
        return (repo.top / path).is_dir() and any((repo.top / path).iterdir())
    inner = LinkedRepo(repo.top / path, git_dir, repo.checkout)
    own_commits = inner.run("rev-list", "--max-count=1", "--all", "--reflog", "--not", "--remotes", "--tags")
    return bool(own_commits or files.status(inner) or files.unversioned_entries(inner) or submodules(inner))


def make_standalone(folder: Path, git_dir: Path) -> None:
    """Give a submodule that was moved to `folder` its repository, so that git works there."""
    (folder / ".git").unlink(missing_ok=True)
    shutil.move(git_dir, folder / ".git")
    Repo(folder.parent).succeeds("config", "--file", str(folder / ".git/config"), "--unset", "core.worktree")


def clear_dead_locks(repo: LinkedRepo, *more: Path) -> None:
    """The git commands of a run that was killed either finish by themselves, or died with it."""
    patience = time.monotonic() + _DEAD_LOCK_SECONDS
    for lock in (*repo.git_dir.glob("*.lock"), *more):
        while lock.exists() and time.monotonic() < patience:
            time.sleep(0.05)
        lock.unlink(missing_ok=True)
    for draft in repo.git_dir.glob("draft-*"):
        shutil.rmtree(draft, ignore_errors=True)
