"""The seam through which the engine asks the model: what a session is asked, and how it ended."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from vibe_racer.guard.policy import Rights
from vibe_racer.sandbox.site import Site
from vibe_racer.settings import Effort

Failure = Literal[
    "usage_limit", "transient", "login", "credit", "model", "too_long", "request", "refused", "too_much",
    "turns", "budget", "idle", "stopped", "unguarded", "crashed", "lost",
]  # fmt: skip


@dataclass(frozen=True)
class Request:
    site: Site
    rights: Rights
    lap: str
    prompt: str
    system: str
    model: str | None = None
    effort: Effort | None = None
    max_turns: int | None = None
    budget_usd: float | None = None
    idle_seconds: float = 900
    skills: tuple[str, ...] = ()
    schema: dict[str, Any] | None = None
    resume: str | None = None
    """The conversation to go on with."""
    has_tools: bool = True
    lists_shell: bool = False
    """Whether Bash is among the listed tools even if `rights` refuse it, since the cache depends on them."""


@dataclass
class SessionResult:
    failure: Failure | None = None
    detail: str = ""
    text: str = ""
    structured: dict[str, Any] | None = None
    offered: dict[str, Any] | None = None
    """The last structured output that was tried, whether or not it fitted the schema."""
    conversation: str | None = None
    usd: float | None = None
    """The binary's figure for this session alone. None if it died before it gave one."""
    unreported_usd: float = 0
    """An estimate for output that was cut off, which that figure lacks."""
    estimate_usd: float = 0
    tokens: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    effort: str | None = None
    """The level at which it ran, if its model has levels."""
    denials: int = 0
    resets_at: float | None = None
    limit: str | None = None
    """The API's name for the usage limit that was met, such as `five_hour`."""
    remedies: list[str] = field(default_factory=list)


class Observer(Protocol):
    def say(self, kind: str, text: str) -> None: ...

    def denied(self, tool: str, arguments: dict[str, Any], reason: str) -> None: ...

    def before_tool(self, tool: str, arguments: dict[str, Any]) -> None:
        """The guard has allowed this call, which waits until we return."""

    def after_tool(self) -> None:
        """A call that can write has ended, well or badly. The session waits until we return."""

    def instructions_for(self, paths: list[Path]) -> str:
        """What the model is to be told with a call that names these, each from the top of the checkout."""

    def spent(self, outcome: SessionResult) -> None: ...

    def must_stop(self) -> bool: ...


class Agent(Protocol):
    def require_ready(self) -> None:
        """Raise `Halt` if no session could start. It costs nothing."""

    def run(self, request: Request, observer: Observer) -> SessionResult:
        """One session. A failure of the model or the API is in the result, and is never raised."""
