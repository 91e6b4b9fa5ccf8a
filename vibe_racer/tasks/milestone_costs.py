"""What a project's milestones have cost, so that the operator can size a plan before signing it off."""

from dataclasses import dataclass

from vibe_racer.tasks.store import Record
from vibe_racer.tasks.task import Task
from vibe_racer.text import plural

_MAX_TASKS = 20


@dataclass(frozen=True)
class Built:
    milestones: int
    usd: float
    """With their repairs."""


@dataclass(frozen=True)
class MilestoneCosts(Record):
    """The project's own record, by task, oldest first."""

    FILE = "milestone_costs"
    tasks: list[tuple[str, Built]]


def _known(task: Task) -> dict[str, Built]:
    record = task.project.records.load(MilestoneCosts)
    return dict(record.tasks) if record else {}


def keep(task: Task, built: Built) -> None:
    """`built` is the task's total so far."""
    known = _known(task) | {task.name: built}
    task.project.records.save(MilestoneCosts(list(known.items())[-_MAX_TASKS:]))


def forecast(task: Task, planned: int) -> str | None:
    """None until the project has built a milestone."""
    known = _known(task).values()
    if not (count := sum(built.milestones for built in known)):
        return None
    each = sum(built.usd for built in known) / count
    return (
        f"This project's {plural(count, 'earlier milestone')} cost ${each:.2f} on average, with repairs. "
        f"At that rate the plan's {plural(planned, 'milestone')} would cost ${each * planned:.2f}."
    )
