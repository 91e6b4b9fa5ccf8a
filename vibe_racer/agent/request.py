"""What a session is asked, and how it ended."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from vibe_racer.guard.policy import Policy

Failure = Literal[
    "usage_limit", "transient", "login", "credit", "model", "too_long", "request",
    "turns", "budget", "idle", "stopped", "unguarded", "crashed", "lost",
]  # fmt: skip


@dataclass(frozen=True)
class Setting:
    """Where a session, or a confined command, runs."""

    policy: Policy
    sandbox: dict[str, Any] | None
    env: dict[str, str]
    private: Path
    """A folder that the agent cannot reach, for the files that start the binary."""
    tag: str


@dataclass(frozen=True)
class Request:
    setting: Setting
    prompt: str
    system: str
    model: str | None = None
    max_turns: int | None = None
    budget_usd: float | None = None
    idle_seconds: float = 900
    skills: tuple[str, ...] = ()
    plugin: Path | None = None
    schema: dict[str, Any] | None = None
    resume: str | None = None


@dataclass
class Outcome:
    failure: Failure | None = None
    detail: str = ""
    text: str = ""
    structured: dict[str, Any] | None = None
    offered: dict[str, Any] | None = None
    """The last structured output that was tried, whether or not it fitted the schema."""
    conversation: str | None = None
    total_usd: float | None = None
    """The binary's figure. It covers the whole conversation, earlier resumes included."""
    estimate_usd: float = 0
    tokens: int = 0
    denials: int = 0
    resets_at: float | None = None
    remedies: list[str] = field(default_factory=list)


class Observer(Protocol):
    def say(self, kind: str, text: str) -> None: ...

    def denied(self, tool: str, arguments: dict[str, Any], reason: str) -> None: ...

    def spent(self, outcome: Outcome) -> None: ...

    def must_stop(self) -> bool: ...
