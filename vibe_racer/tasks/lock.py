"""One holder per task. The system frees a dead holder's lock, which tells a dead run from a live one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

lazy from filelock import FileLock, Timeout  # it imports asyncio, which `pitwall` has no time for

from vibe_racer.errors import Problem
from vibe_racer.processes import reaper
from vibe_racer.tasks.records import Holder, StopRequest
from vibe_racer.tasks.task import Folder


class Busy(Problem):
    pass


@dataclass(frozen=True)
class Hold:
    tag: str
    """Carried by every process that the holder starts."""
    after_crash: bool


def _busy(task: Folder) -> Busy:
    return Busy(f"Task {task.number} is running elsewhere. Follow it: vibe-racer log {task.number} --follow")


@contextmanager
def _locked(task: Folder, seconds: float) -> Iterator[None]:
    task.private.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(task.private / "lock").acquire(timeout=seconds, poll_interval=0.02)
    except Timeout:
        raise _busy(task) from None
    with held:
        yield


@contextmanager
def hold(task: Folder, seconds: float = 0.5) -> Iterator[Hold]:
    """Take the task, and end what a dead holder left running. A negative time waits for ever."""
    with _locked(task, seconds):
        if dead := task.records.load(Holder):
            reaper.reap(dead.tag)
        tag = os.urandom(8).hex()
        task.records.delete(StopRequest)
        task.records.save(Holder(tag, os.getpid()))
        try:
            with reaper.watchdog(tag):
                yield Hold(tag, bool(dead))
        finally:
            task.records.delete(Holder)


def require_idle(task: Folder) -> None:
    """A holder that is about to let go is waited for."""
    if is_live(task, seconds=0.5):
        raise _busy(task)


def is_live(task: Folder, seconds: float = 0) -> bool:
    if not task.records.has(Holder):
        return False
    try:
        with _locked(task, seconds):
            return False
    except Busy:
        return True
