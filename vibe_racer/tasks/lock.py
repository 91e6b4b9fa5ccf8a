"""One holder per task. The system frees a dead holder's lock, which tells a dead run from a live one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from vibe_racer.errors import Problem
from vibe_racer.processes import reaper
from vibe_racer.tasks.task import Folder


class Busy(Problem):
    pass


@dataclass(frozen=True)
class Hold:
    tag: str
    """Carried by every process that the holder starts."""
    after_crash: bool


@contextmanager
def _locked(task: Folder, seconds: float) -> Iterator[None]:
    from filelock import FileLock, Timeout

    task.private.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(task.private / "lock").acquire(timeout=seconds, poll_interval=0.02)
    except Timeout:
        raise Busy(
            f"Task {task.number} is running elsewhere. Follow it: vibe-racer log {task.number} --follow"
        ) from None
    with held:
        yield


@contextmanager
def hold(task: Folder, seconds: float = 0.5) -> Iterator[Hold]:
    with _locked(task, seconds):
        if dead := task.recall("live"):
            reaper.reap(dead["tag"])
        tag = os.urandom(8).hex()
        task.forget("stop")
        task.keep("live", tag=tag, pid=os.getpid())
        try:
            with reaper.watchdog(tag):
                yield Hold(tag, bool(dead))
        finally:
            task.forget("live")


def is_live(task: Folder) -> bool:
    if not task.recall("live"):
        return False
    try:
        with _locked(task, 0):
            return False
    except Busy:
        return True
