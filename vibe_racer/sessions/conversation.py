"""One conversation with the model, to its end: within the limits, through outages, charged as it goes."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from vibe_racer import secrets
from vibe_racer.agent.request import Agent, Request, SessionResult
from vibe_racer.errors import Problem, Stopped
from vibe_racer.guard import audit
from vibe_racer.sessions import outages
from vibe_racer.sessions.assignment import Assignment, Continuation, SessionFailed
from vibe_racer.sessions.authorship import Authorship
from vibe_racer.sessions.budget import Budget
from vibe_racer.settings import DEFAULT_SKILLS
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.state import LapCost
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line, plural
from vibe_racer.workspace.base import Workspace

_CARRY_ON = "The connection was interrupted. Carry on with the task from where you were."
_LASTING = ("login", "credit", "model", "unguarded")
"""Failures that any other try would meet too."""
Choice = TypeVar("Choice")


@dataclass
class Conversation:
    """It is also the `Observer` of each session that it starts."""

    agent: Agent
    task: Task
    log: TaskLog
    stop: StopSignal
    budget: Budget
    workspace: Workspace
    assignment: Assignment
    authorship: Authorship | None
    _charged: LapCost = field(default_factory=LapCost)
    """For the session that is running."""

    def say(self, kind: str, text: str) -> None:
        self.log.say(kind, text)

    def must_stop(self) -> bool:
        return self.stop.is_set()

    def denied(self, tool: str, arguments: dict[str, Any], reason: str) -> None:
        task = self.task
        audit.record(audit.log_path(task.project.root), task.name, task.state.stage, tool, arguments, reason)
        self.say("denied", f"{tool} denied: {reason}")

    def before_tool(self, tool: str, arguments: dict[str, Any]) -> None:
        if self.authorship:
            self.authorship.before_tool(tool, arguments)

    def after_tool(self) -> None:
        if self.authorship:
            self.authorship.after_tool()

    def spent(self, outcome: SessionResult) -> None:
        self._charge_up_to(outcome.estimate_usd, outcome.tokens)

    def _charge_up_to(self, usd: float, tokens: int) -> None:
        more = LapCost(usd - self._charged.usd, tokens - self._charged.tokens)
        self.budget.charge(self.assignment.lap, more)
        self._charged = LapCost(usd, tokens)

    def _chosen(self, setting: dict[str, Choice]) -> Choice | None:
        keys = (self.assignment.lap, self.assignment.seat or "", "default")
        return next((setting[key] for key in keys if key in setting), None)

    def _request(self, continuation: Continuation | None, usd: float) -> Request:
        assignment = self.assignment
        settings = self.task.project.settings
        skills = DEFAULT_SKILLS | settings.skills
        request = Request(
            site=self.workspace.site(),
            rights=assignment.rights,
            lap=assignment.lap,
            prompt=assignment.prompt,
            system=assignment.system,
            model=self._chosen(settings.models),
            max_turns=self._chosen(settings.max_turns),
            budget_usd=usd,
            idle_seconds=settings.limits.idle_minutes * 60,
            skills=tuple(self._chosen(skills) or []),
            schema=assignment.schema,
        )
        if continuation:
            request = replace(request, prompt=continuation.prompt, resume=continuation.conversation)
        if assignment.is_quick:
            request = replace(request, max_turns=2, skills=(), has_tools=False)
        return request

    def _one_session(self, continuation: Continuation | None) -> SessionResult:
        self._charged = LapCost()
        with self.budget.allowance() as usd:
            result = self.agent.run(self._request(continuation, usd), self)
            if result.total_usd is not None:
                before = continuation.total_usd if continuation else 0
                # A total below what it had cost shows that the binary began its count again.
                own = result.total_usd - before if before <= result.total_usd else result.total_usd
                self._charge_up_to(own, result.tokens)
        return result

    def _retry_through_outages(self) -> SessionResult:
        continuation = self.assignment.continuation
        waits = outages.Waits(self.log, self.stop)
        started = time.monotonic()
        cost = 0.0
        denials = 0
        remedies: list[str] = []
        while True:
            waits.respect_hold()
            result = self._one_session(continuation)
            cost += self._charged.usd
            denials += result.denials
            remedies += result.remedies
            if result.failure == "lost":
                self.say(
                    "info", "The earlier conversation is gone, so this one starts afresh from the documents."
                )
                continuation = None
                continue
            # It has used its share of a limit. The limit itself is checked on the way back in.
            needs_more = result.failure == "budget" and self._charged.usd > 0
            if not needs_more and (self.assignment.is_quick or not waits.sit_out(result)):
                break
            if result.conversation and result.tokens:
                before = continuation.total_usd if continuation else 0
                continuation = Continuation(result.conversation, result.total_usd or before, _CARRY_ON)
        figures = f"{time.monotonic() - started:.0f} s, ${cost:.2f}, {plural(denials, 'denial')}"
        self.say(
            "summary", f"{self.assignment.name}: {figures}. Task so far: ${self.task.state.cost_usd:.2f}."
        )
        return replace(result, text=secrets.mask(result.text), remedies=list(dict.fromkeys(remedies)))

    def run(self) -> SessionResult:
        """Raises for a failure. Running out of turns is none here: the work decides."""
        self.budget.charge(self.assignment.lap, LapCost(sessions=1))
        result = self._retry_through_outages()
        if result.failure == "stopped":
            raise Stopped
        if result.failure in (None, "turns"):
            return result
        detail = one_line(secrets.mask(result.detail), 400)
        message = outages.explain(result.failure, self.task.project.settings, detail)
        raise Problem(message) if result.failure in _LASTING else SessionFailed(message)
