"""Reading files that a command wrote, which may be links, pipes or enormous."""

import os
import stat
from itertools import islice
from pathlib import Path

MAX_BYTES = 64 * 1024 * 1024
MAX_FILES = 10_000
_MAX_LOG_BYTES = 32 * 1024 * 1024


def read(path: Path, limit: int = MAX_BYTES) -> bytes | None:
    """The start of a regular file. None for anything else."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return None
        return os.read(descriptor, min(limit, status.st_size))
    finally:
        os.close(descriptor)


def read_log(path: Path) -> str:
    return (read(path, _MAX_LOG_BYTES) or b"").decode(errors="replace")


def matching(folder: Path, patterns: list[str]) -> list[Path]:
    """The paths that match and lie inside the folder, with no link on the way to them."""
    if folder.is_symlink():
        return []
    top = folder.resolve()
    found: set[Path] = set()
    for pattern in patterns:
        try:
            found.update(islice(top.glob(pattern), MAX_FILES))
        except ValueError, NotImplementedError, OSError:  # an empty, malformed or absolute pattern
            continue
    return sorted(path for path in found if Path(os.path.realpath(path)) == path)
