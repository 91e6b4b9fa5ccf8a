"""What a runner asks of one session, and what it gets back."""

from dataclasses import dataclass, field
from typing import Any

from vibe_racer.agent.request import SessionResult
from vibe_racer.errors import Problem
from vibe_racer.guard.policy import Rights
from vibe_racer.sessions.system_prompt import System
from vibe_racer.text import one_line


@dataclass(frozen=True)
class Assignment:
    name: str
    lap: str
    seat: str | None
    rights: Rights
    system: System
    prompt: str
    given: dict[str, str] = field(default_factory=dict)
    """The task's documents as the prompts hold them. If the operator edits one meanwhile, it is told."""
    collect: list[str] = field(default_factory=list)
    """The documents to take from a clean checkout, once the session has written them there."""
    schema: dict[str, Any] | None = None
    is_quick: bool = False
    """One turn with no tools and no skills, not worth waiting out an outage for."""
    thread: str = ""
    """The name under which its conversation is kept, where that is not `name`."""
    follow_up: str | None = None
    """If given, the thread's last conversation goes on, and is told this in place of `prompt`."""
    failed_attempts: int = 0
    """Each raises the effort by one level."""
    takes_notes: bool = True
    """Whether a note from the operator interrupts it."""


@dataclass(frozen=True)
class Answer:
    result: SessionResult
    collected: dict[str, str]
    doubts: list[str]
    """Changes to the playbook that only the operator may make, where we cannot tell who made them."""

    def why_unwritten(self, missing: list[str]) -> str:
        ending = f"It said: {one_line(self.result.text) or 'nothing'}"
        if self.result.failure == "turns":
            ending = "It reached `max_turns`."
        return f"The session did not write {' or '.join(missing)}. {ending}"


class SessionFailed(Problem):
    """A failure that another try might not meet."""
