"""The records of who holds a task and what it waits for, which any command may read.

Those that only a running engine reads are in `work_records.py`, so that quick commands need not load them.
"""

from dataclasses import dataclass, field
from typing import Any

from vibe_racer.tasks.state import LapCost
from vibe_racer.tasks.store import Record


@dataclass(frozen=True)
class Holder(Record):
    """The process that has the task's lock. Without the lock, it is the trace of one that died."""

    FILE = "live"
    tag: str
    pid: int


@dataclass(frozen=True)
class Activity(Record):
    """What the holder is doing, for `pitwall`."""

    FILE = "doing"
    text: str


@dataclass(frozen=True)
class StopRequest(Record):
    """Asks the holder to stop."""

    FILE = "stop"
    by: str


@dataclass(frozen=True)
class Halted(Record):
    """Why the last run ended early, though the task kept its stage."""

    FILE = "halt"
    message: str
    cancelled: bool = False


@dataclass(frozen=True)
class HeldState(Record):
    """The true state, while a session can reach `state.yml`."""

    FILE = "held"
    WHOLE = "fields"
    fields: dict[str, Any]


@dataclass(frozen=True)
class Spent(Record):
    """A copy of the spend, which a `git stash` or a reset of `state.yml` must not lower."""

    FILE = "spent"
    by_lap: dict[str, LapCost]


@dataclass(frozen=True)
class Pending(Record):
    """A step's state, documents and commit, written as one. Whoever holds the task finishes it."""

    FILE = "pending"
    commit: str | None = None
    """What the commit that is owed is called."""
    state: dict[str, Any] | None = None
    """None once it and the documents are in their files."""
    documents: dict[str, str | None] = field(default_factory=dict)
    seen: dict[str, str] = field(default_factory=dict)
    """The documents as they were, by which the operator's later edits are known."""


@dataclass(frozen=True)
class OpenJournal(Record):
    """That a session's journal is open. `work_records.Journal` is the same file, in full."""

    FILE = "journal"


@dataclass(frozen=True)
class LastSettings(Record):
    """The text of `.vibe-racer.yml` as the task last ran with it."""

    FILE = "settings"
    text: str


@dataclass(frozen=True)
class ChangedFiles(Record):
    """The task's changes as of its last commit, for the brief."""

    FILE = "changed"
    paths: list[str]


@dataclass(frozen=True)
class LastBrief(Record):
    """A digest of each text that we may have left in `run-brief.md`, by which an edit is noticed."""

    FILE = "brief"
    digests: list[int]


@dataclass(frozen=True)
class Prepared(Record):
    """How the task's worktree was set up."""

    FILE = "prepared"
    recipe: list[list[str]] | None = None
    """`commands.setup` and `copy`, once they have succeeded."""
    before: list[str] | None = None
    """What was untracked when a set-up began that has not ended."""
    left: list[str] = field(default_factory=list)
    """What set-up made that git does not ignore. It is never committed."""
    installed: list[str] = field(default_factory=list)
    """All that it made, by which a `git clean` is noticed."""


@dataclass(frozen=True)
class LeftOut(Record):
    """Untracked paths that stay out of commits, each with the reason."""

    FILE = "left_out"
    reasons: dict[str, str]


@dataclass(frozen=True)
class FlowRunId(Record):
    FILE = "run"
    id: str


@dataclass(frozen=True)
class KnownProject(Record):
    """A project's own record: where it is, and the PATH of its last command."""

    FILE = "project"
    root: str
    path: str
