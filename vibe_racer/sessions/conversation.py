"""One conversation with the model, to its end: within the limits, through outages, charged as it goes."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vibe_racer import secrets
from vibe_racer.agent.request import Agent, Request, SessionResult
from vibe_racer.errors import Problem, Stopped
from vibe_racer.guard import audit
from vibe_racer.sessions import effort, outages
from vibe_racer.sessions.assignment import Assignment, SessionFailed
from vibe_racer.sessions.authorship import Authorship
from vibe_racer.sessions.budget import Budget
from vibe_racer.sessions.steering import Steering
from vibe_racer.sessions.system_prompt import within
from vibe_racer.sessions.threads import Start, ThreadKeeper
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.session_records import UsualEffort
from vibe_racer.tasks.state import LapCost
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.tasks.task import Task
from vibe_racer.text import fenced, one_line, plural
from vibe_racer.workspace.base import Workspace

_CARRY_ON = "The connection was interrupted. Carry on with the task from where you were."
_FOR_A_NOTE = (
    "You were interrupted only to bring you the note below. Nothing was refused: if a command was cut off, "
    "run it again where you still need it."
)
_LASTING = ("login", "credit", "model", "unguarded", "refused", "too_much")
"""Failures that any other try would meet too."""
_IN_THE_CONVERSATION = ("refused", "too_much", "too_long", "request")
"""Failures that going on with the same conversation would bring back."""
_MAX_FROM_A_HOOK = 8000  # the binary cuts what a hook adds at 10,000 characters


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
    thread: ThreadKeeper
    steering: Steering
    _charged: LapCost = field(default_factory=LapCost)
    """For the session that is running."""
    _unanswered: Start | None = None
    """How that session began, until the model begins to answer."""

    def say(self, kind: str, text: str) -> None:
        self.log.say(kind, text)

    def must_stop(self) -> bool:
        return self.stop.is_set() or self.steering.has_more()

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

    def instructions_for(self, paths: list[Path]) -> str:
        library = self.assignment.system.library
        found = [library.for_file(path) for path in paths] if library else []
        documents = dict.fromkeys(document for each in found for document in each.everywhere)
        new = [document for document in documents if not self.thread.knows(document)]
        if not new:
            return ""
        for warning in dict.fromkeys(line for each in found for line in each.left_out):
            self.say("warning", warning)
        self.thread.has_seen(new)
        fitted = within(self.task, _MAX_FROM_A_HOOK, new)
        return "\n\n".join(["The project's instructions for these files:", *map(str, fitted)])

    def spent(self, outcome: SessionResult) -> None:
        if self._unanswered and outcome.conversation:
            self.thread.begun(self._unanswered, outcome.conversation)
            self._unanswered = None
        self._charge_up_to(outcome.estimate_usd, outcome)

    def _charge_up_to(self, usd: float, outcome: SessionResult) -> None:
        before = self._charged
        more = LapCost(
            usd - before.usd,
            outcome.tokens - before.tokens,
            input_tokens=outcome.input_tokens - before.input_tokens,
            cached_tokens=outcome.cached_tokens - before.cached_tokens,
        )
        self.budget.charge(self.assignment.lap, more)
        self._charged = LapCost(usd, outcome.tokens, 0, outcome.input_tokens, outcome.cached_tokens)

    def _chosen[Choice](self, setting: dict[str, Choice]) -> Choice | None:
        keys = (self.assignment.lap, self.assignment.seat or "", "default")
        return next((setting[key] for key in keys if key in setting), None)

    @property
    def _model(self) -> str | None:
        return self._chosen(self.task.project.settings.models)

    def _request(self, start: Start, usd: float) -> Request:
        assignment = self.assignment
        settings = self.task.project.settings
        usual = self.task.records.load(UsualEffort, outages.model_key(self._model))
        request = Request(
            site=self.workspace.site(),
            rights=assignment.rights,
            lap=assignment.lap,
            prompt=self.steering.with_notes(start.prompt),
            system=assignment.system.shared,
            model=self._model,
            effort=effort.choose(
                self._chosen(settings.effort), usual.level if usual else None, assignment.failed_attempts
            ),
            max_turns=self._chosen(settings.max_turns),
            budget_usd=usd,
            idle_seconds=settings.limits.idle_minutes * 60,
            skills=tuple(self._chosen(settings.skills) or []),
            schema=assignment.schema,
            resume=start.conversation,
            lists_shell=assignment.system.has_shell,
        )
        if assignment.is_quick:
            request = replace(request, max_turns=2, skills=(), has_tools=False)
        return request

    def _one_session(self, start: Start) -> SessionResult:
        self._charged = LapCost()
        self._unanswered = start
        with self.budget.allowance() as usd:
            request = self._request(start, usd)
            if start.prompt not in (_CARRY_ON, _FOR_A_NOTE):
                self.log.show(f"{self.assignment.name}: prompt", fenced(request.prompt[:200_000]))
            result = self.agent.run(request, self)
            if result.usd is not None:
                self._charge_up_to(result.usd + result.unreported_usd, result)
        self.after_tool()  # for a call that was cut short
        if result.effort and not request.effort:
            self.task.records.save(UsualEffort(result.effort), outages.model_key(self._model))
        return result

    def _retry_through_outages(self) -> SessionResult:
        start = self.thread.start()
        waits = outages.Waits(self.log, self.stop, self._model)
        started = time.monotonic()
        cost = 0.0
        denials = 0
        remedies: list[str] = []
        while True:
            waits.respect_hold()
            result = self._one_session(start)
            cost += self._charged.usd
            denials += result.denials
            remedies += result.remedies
            if result.failure == "lost":
                self.say("info", "The earlier conversation is gone, so this one starts from the documents.")
                start = self.thread.afresh()
                continue
            has_a_note = result.failure == "stopped" and not self.stop.is_set()
            # It has used its share of a limit. The limit itself is checked on the way back in.
            needs_more = result.failure == "budget" and self._charged.usd > 0
            if not (has_a_note or needs_more) and (self.assignment.is_quick or not waits.sit_out(result)):
                break
            if result.conversation and result.tokens:
                prompt = _FOR_A_NOTE if has_a_note else _CARRY_ON
                start = Start(prompt, result.conversation, self.thread.documents)
        self._sum_up(result, f"{time.monotonic() - started:.0f} s, ${cost:.2f}, {plural(denials, 'denial')}")
        return replace(result, text=secrets.mask(result.text), remedies=list(dict.fromkeys(remedies)))

    def _sum_up(self, result: SessionResult, figures: str) -> None:
        name = self.assignment.name
        total = f"Task so far: ${self.task.state.cost_usd:.2f}."
        if result.failure is None:
            self.say("summary", f"{name}: {figures}. {total}")
        else:
            self.say("info", f"{name}: stopped after {figures}. {total}")

    def run(self) -> SessionResult:
        """Raises for a failure. Running out of turns is none here: the work decides."""
        for warning in self.assignment.system.warnings:
            self.say("warning", warning)
        self.budget.charge(self.assignment.lap, LapCost(sessions=1))
        result = self._retry_through_outages()
        if result.failure == "stopped":
            raise Stopped
        if result.failure in (None, "turns"):
            return result
        if result.failure in _IN_THE_CONVERSATION:
            self.thread.give_up()
        detail = one_line(secrets.mask(result.detail), 400)
        message = outages.explain(result.failure, self.task.project.settings, detail)
        raise Problem(message) if result.failure in _LASTING else SessionFailed(message)
