"""Keeping out of the way of the user's `git gc`."""

import time
from contextlib import suppress

lazy import psutil  # `new` has no time for it

from vibe_racer.git.repo import LinkedRepo

_PATIENCE_SECONDS = 600


def _is_running(repo: LinkedRepo) -> bool:
    with suppress(OSError, ValueError, IndexError):
        pid = int((repo.git_dir.parent.parent / "gc.pid").read_text().split()[0])
        with suppress(psutil.Error):
            return psutil.Process(pid).name().startswith("git")  # a gc that was killed leaves its file
    return False


def wait_for_gc(repo: LinkedRepo) -> None:
    """With `--prune=now` it can delete an object that is written while it runs, though it is in use."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _is_running(repo) and time.monotonic() < deadline:
        time.sleep(0.05)
