"""Deleting a folder, whatever modes its owner's tools gave it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def unlock(path: Path) -> None:
    """Let the owner list and change this folder. Go's module cache, for one, is read-only."""
    if path.is_dir() and not path.is_symlink():
        with suppress(OSError):  # it may be someone else's, and then the deletion says so
            path.chmod(path.stat().st_mode | 0o700)


def unlock_all(top: Path) -> None:
    unlock(top)
    for folder, subfolders, _ in os.walk(top):
        for name in subfolders:
            unlock(Path(folder, name))


def delete(path: Path) -> None:
    """A file, a link or a whole folder. One that is missing is fine."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        unlock_all(path)
        shutil.rmtree(path)
