"""How often a schedule tries a task that is stuck, such as for want of a login. Each try adds to its run."""

from dataclasses import dataclass

from vibe_racer.tasks.records import Halted
from vibe_racer.tasks.store import Record
from vibe_racer.tasks.task import Task

_LONGEST_WAIT = 6 * 3600


@dataclass(frozen=True)
class Stuck(Record):
    """When sweeps first and last left the task halted, after so many steps."""

    FILE = "stuck"
    steps: int
    first: float
    last: float


def _stuck(task: Task) -> Stuck | None:
    stuck = task.records.load(Stuck)
    is_current = stuck and stuck.steps == task.state.ledger.steps and task.records.has(Halted)
    return stuck if is_current else None


def note_try(task: Task, now: float) -> None:
    if task.records.has(Halted):
        earlier = _stuck(task)
        task.records.save(Stuck(task.state.ledger.steps, earlier.first if earlier else now, now))
    else:
        task.records.delete(Stuck)


def is_due(task: Task, now: float) -> bool:
    """It waits a quarter of the time that it has been stuck."""
    stuck = _stuck(task)
    return stuck is None or now >= stuck.last + min((stuck.last - stuck.first) / 4, _LONGEST_WAIT)
