"""Repositories inside a worktree. Their configuration runs programs for whoever uses git there."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vibe_racer.git import worktrees
from vibe_racer.workspace.worktree import Worktree


def find(top: Path) -> Iterator[Path]:
    """What makes a repository of a folder below `top`: its `.git` or, for a bare one, its `HEAD`."""
    folders = [str(top)]
    while folders:
        folder = folders.pop()
        with suppress(OSError), os.scandir(folder) as entries:
            names = set()
            for entry in entries:
                names.add(entry.name)
                if len(entry.name) == 4 and entry.name.lower() == ".git":  # macOS ignores case
                    if folder != str(top):
                        yield Path(entry.path)
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
            if "HEAD" in names and ("commondir" in names or {"objects", "refs"} <= names):
                yield Path(folder, "HEAD")


def _digest(mark: Path) -> str:
    """Of all that decides what git runs there."""
    git_dir = mark.parent if mark.name == "HEAD" else mark
    sources = [mark] if mark.name != "HEAD" else []
    for pattern in ("config*", "commondir", "hooks/*", "info/attributes", "modules/**/config"):
        sources += sorted(git_dir.glob(pattern)) if git_dir.is_dir() else []
    digest = hashlib.sha256()
    for path in sources:
        digest.update(os.fsencode(os.path.realpath(path)))
        with suppress(OSError):
            digest.update(path.read_bytes() if path.is_file() else b"")
    return digest.hexdigest()


def survey(worktree: Worktree) -> dict[str, str]:
    return {str(mark.relative_to(worktree.path)): _digest(mark) for mark in find(worktree.path)}


def disarm(worktree: Worktree, before: dict[str, str]) -> dict[str, Path]:
    """Move away each repository that is new or reconfigured since `before`. Returns where each went.

    Its files stay, as plain files of the worktree. It runs before our own git next looks at the worktree.
    """
    found = [name for name, digest in survey(worktree).items() if before.get(name) != digest]
    pointer = worktree.path / ".git"
    if pointer.is_dir():
        found.append(".git")
    moved = {}
    for name in found:
        mark = worktree.path / name
        moved[name] = worktree.task.private / "undone" / f"{time.time_ns()}-{mark.name.lstrip('.')}"
        moved[name].parent.mkdir(exist_ok=True)
        mark.parent.chmod(mark.parent.stat().st_mode | 0o700)  # a read-only folder would hold on to it
        shutil.move(mark, moved[name])
    if worktrees.git_dir_of(worktree.path, worktree.task.project.common_dir) is None:
        worktrees.point(worktree.path, worktree.repo.git_dir)
    return moved
