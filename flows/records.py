"""What is kept of a task for the sake of its Prefect run."""

from dataclasses import dataclass

from vibe_racer.tasks.store import Record


@dataclass(frozen=True)
class Wanted(Record):
    """Asks the worker to drive the task."""

    FILE = "wanted"
    retry: bool
