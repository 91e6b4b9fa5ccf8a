"""The files that set-up made in a clean checkout, and bringing the checkout back to just those."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from vibe_racer.git import files as git_files
from vibe_racer.git.repo import LinkedRepo
from vibe_racer.workspace import folders

_FOLDER = "folder"
_BUILD_CACHES = ("target", ".mypy_cache", ".ruff_cache")


def _stamp(path: str) -> str:
    """It changes when the file does."""
    status = os.lstat(path)
    if os.path.isdir(path) and not os.path.islink(path):  # noqa: PTH112, PTH114 - the hot loop
        return _FOLDER
    # No program can set ctime back, but it also changes when a package cache links to the file again.
    moment = status.st_ctime_ns if status.st_nlink == 1 else status.st_mtime_ns
    return f"{status.st_size} {moment}"


def _walk(top: Path, entry: str) -> Iterator[tuple[str, str]]:
    """A path with its stamp, and then all that is still under it."""
    path = f"{top}/{entry}"
    stamp = _stamp(path)
    yield entry, stamp
    if stamp == _FOLDER and os.path.isdir(path):  # noqa: PTH112
        if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
            folders.unlock(Path(path))
        for name in os.listdir(path):  # noqa: PTH208
            yield from _walk(top, f"{entry}/{name}")


def _entries(repo: LinkedRepo) -> list[str]:
    return [entry.rstrip("/") for entry in git_files.unversioned_entries(repo)]


def survey(repo: LinkedRepo) -> dict[str, str]:
    """All that is not tracked, each with its stamp."""
    return dict(found for entry in _entries(repo) for found in _walk(repo.top, entry))


def _is_cache(path: Path) -> bool:
    """One that its tool keeps true to the sources, and that is slow to fill."""
    if path.name == "__pycache__":
        return "site-packages" in path.parts
    return path.name in _BUILD_CACHES and (path / "CACHEDIR.TAG").exists()


def restore(repo: LinkedRepo, installed: Mapping[str, str], *, keep_caches: bool) -> bool:
    """Delete what set-up did not make. Returns whether all that it made is still as it was."""
    is_intact = True
    seen = set()
    cache = None
    for entry in _entries(repo):
        for name, stamp in _walk(repo.top, entry):
            if cache and name.startswith(cache):
                seen.add(name)
            elif stamp == _FOLDER and keep_caches and _is_cache(repo.top / name):
                cache = f"{name}/"
            elif name not in installed:
                folders.delete(repo.top / name)
            else:
                seen.add(name)
                is_intact = is_intact and installed[name] == stamp
    # What the tree now tracks is no longer among the entries.
    return is_intact and all(os.path.lexists(repo.top / name) for name in installed.keys() - seen)
