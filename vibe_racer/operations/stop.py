"""Ending a task's session. Its work is kept, and nothing starts it again unasked."""

from vibe_racer.errors import Problem
from vibe_racer.operations import land
from vibe_racer.operations.holding import Seams
from vibe_racer.tasks import discovery, lock, status
from vibe_racer.tasks.records import Halted, StopRequest
from vibe_racer.tasks.reporting import SILENT
from vibe_racer.tasks.task import Task

_PATIENCE_SECONDS = 15


def stop(task: Task) -> None:
    """A task that is only about to start is held back too, and a landing is called off."""
    rest = status.of(task)
    if rest.kind not in ("running", "ready"):
        raise Problem(f"Task {task.number} is not running. {rest.headline}")
    task.records.save(StopRequest(by="stop"))
    if lock.is_live(task, _PATIENCE_SECONDS):
        raise Problem(f"Task {task.number} has been told to stop, and is still ending a git command.")
    land.withdraw(task, Seams(SILENT))
    if status.of(discovery.by_name(task.project, task.name)).kind != "ready":
        return
    task.records.save(Halted("Stopped. The work is kept", cancelled=True))
