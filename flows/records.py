"""What is kept of a task for the sake of its Prefect run."""

from dataclasses import dataclass, field

from vibe_racer.tasks.store import Record


@dataclass(frozen=True)
class Wanted(Record):
    """Asks the worker to drive the task."""

    FILE = "wanted"
    retry: bool
    is_scheduled: bool = False
    """The worker has seen it. It stays until the run has taken the task."""


@dataclass(frozen=True)
class PausedUntil(Record):
    """When a Pause ends. It counts only while the task is halted with this message."""

    FILE = "paused"
    time: float
    message: str


@dataclass(frozen=True)
class Unsettled(Record):
    """What the next form brings back."""

    FILE = "unsettled"
    typed: dict[str, str | bool] = field(default_factory=dict)
    """By field: what was entered in a form, and has reached no file."""
    notice: str = ""
    steps: int = 0
    """The notice is about the task as it was after so many steps."""


@dataclass(frozen=True)
class Shelved(Record):
    """The artifacts that the server has."""

    FILE = "shelf"
    run: str
    ids: dict[str, str] = field(default_factory=dict)
    digests: dict[str, int] = field(default_factory=dict)
    """Both by title."""
    of_laps: list[str] = field(default_factory=list)
    """The ids of those on the laps' own pages."""
    tip: str | None = None
    """The branch's, when the diff was last sent."""
