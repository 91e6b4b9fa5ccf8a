"""The records by which one session builds on those before it."""

from dataclasses import dataclass, field

from vibe_racer.tasks.store import Record


@dataclass(frozen=True)
class Unfinished:
    """A session that has begun, and has given no answer."""

    name: str
    steps: int


@dataclass(frozen=True)
class Thread(Record):
    """By thread: its last conversation."""

    FILE = "threads"
    conversation: str | None = None
    documents: dict[str, str] = field(default_factory=dict)
    """By path, those that it was given or wrote, as it knows them."""
    answers: int = 0
    unfinished: Unfinished | None = None


@dataclass(frozen=True)
class BuildersDocuments(Record):
    """The documents in the system prompt that sessions with a shell share."""

    FILE = "shared_documents"
    WHOLE = "by_path"
    by_path: dict[str, str]


@dataclass(frozen=True)
class UntouchedPrompt(Record):
    """The builders' system prompt, as it was before any of them had run."""

    FILE = "untouched_prompt"
    digest: str


@dataclass(frozen=True)
class UsualEffort(Record):
    """By model: the effort that Claude chose where the settings name none."""

    FILE = "usual_effort"
    level: str
