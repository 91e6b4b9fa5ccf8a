"""Getting one answer from the model: within the limits, through outages, and paid for once."""

import os
import time
from dataclasses import asdict, dataclass, replace
from typing import Any

from vibe_racer import secrets
from vibe_racer.agent import binary
from vibe_racer.agent.claude import ClaudeAgent
from vibe_racer.agent.request import Request, SessionResult
from vibe_racer.errors import Problem, Stopped
from vibe_racer.guard import audit
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import budget, outages, preparation, surroundings
from vibe_racer.laps.oversight import Terms, Watch, overseen
from vibe_racer.laps.run import Run
from vibe_racer.settings import DEFAULT_SKILLS
from vibe_racer.text import fenced, one_line, plural

UNDONE = "Undone after"
_CONTINUE = "The connection was interrupted. Carry on with the task from where you were."


@dataclass(frozen=True)
class Earlier:
    """A conversation to go on with, and what it is told in place of the whole prompt."""

    conversation: str
    total_usd: float
    prompt: str


@dataclass(frozen=True)
class Talk:
    name: str
    lap: str
    seat: str | None
    rights: Rights
    system: str
    prompt: str
    schema: dict[str, Any] | None = None
    earlier: Earlier | None = None
    with_skills: bool = True
    is_quick: bool = False
    """One turn with no tools, not worth waiting out an outage for."""


class SessionFailed(Problem):
    """A failure that another try might not meet."""


class _Meter:
    """Charges a session as it runs, so that a crash cannot lose its cost."""

    def __init__(self, run: Run, lap: str) -> None:
        self.run, self.lap = run, lap
        self.usd, self.tokens = 0.0, 0
        self.say, self.must_stop = run.say, run.must_stop

    def denied(self, tool: str, arguments: dict[str, Any], reason: str) -> None:
        task = self.run.task
        audit.record(audit.log_path(task.project.root), task.name, task.state.stage, tool, arguments, reason)
        self.run.say("denied", f"{tool} denied: {reason}")

    def before_tool(self, tool: str, arguments: dict[str, Any]) -> None:
        pass

    def after_tool(self) -> None:
        pass

    def spent(self, outcome: SessionResult) -> None:
        self.settle(outcome.estimate_usd, outcome.tokens)

    def settle(self, usd: float, tokens: int) -> None:
        budget.charge(self.run, self.lap, usd - self.usd, tokens - self.tokens)
        self.usd, self.tokens = usd, tokens


def _chosen(setting: dict[str, Any], talk: Talk) -> Any:
    return next((setting[key] for key in (talk.lap, talk.seat, "default") if key in setting), None)


def _once(run: Run, talk: Talk, earlier: Earlier | None) -> tuple[SessionResult, float]:
    settings = run.settings
    wanted = tuple(_chosen(DEFAULT_SKILLS | settings.skills, talk) or []) if talk.with_skills else ()
    with run.slot(), budget.allowance(run) as usd:
        request = Request(
            surroundings.site(run),
            talk.rights,
            talk.lap,
            earlier.prompt if earlier else talk.prompt,
            talk.system,
            model=_chosen(settings.models, talk),
            max_turns=2 if talk.is_quick else _chosen(settings.max_turns, talk),
            budget_usd=usd,
            idle_seconds=settings.limits.idle_minutes * 60,
            skills=wanted,
            has_tools=not talk.is_quick,
            schema=talk.schema,
            resume=earlier.conversation if earlier else None,
        )
        meter = _Meter(run, talk.lap)
        outcome = ClaudeAgent().run(request, meter)
        if outcome.total_usd is not None:
            before = earlier.total_usd if earlier else 0
            meter.settle(outcome.total_usd - (before if before <= outcome.total_usd else 0), outcome.tokens)
    return outcome, meter.usd


def _persevere(run: Run, talk: Talk) -> SessionResult:
    earlier, waits, started = talk.earlier, outages.Waits(run), time.monotonic()
    cost, denials = 0.0, 0
    remedies: list[str] = []
    budget.charge(run, talk.lap, 0, sessions=1)
    while True:
        waits.respect_hold()
        outcome, usd = _once(run, talk, earlier)
        cost, denials, remedies = cost + usd, denials + outcome.denials, remedies + outcome.remedies
        if outcome.failure == "lost":
            run.say("info", "The earlier conversation is gone, so this one starts afresh from the documents.")
            earlier = None
            continue
        out_of_share = (
            outcome.failure == "budget" and usd > 0
        )  # the limit itself is checked on the way back in
        if not out_of_share and (talk.is_quick or not waits.sit_out(outcome)):
            break
        if outcome.conversation and outcome.tokens:
            total = outcome.total_usd or (earlier.total_usd if earlier else 0)
            earlier = Earlier(outcome.conversation, total, _CONTINUE)
    figures = [f"{time.monotonic() - started:.0f} s", f"${cost:.2f}", plural(denials, "denial")]
    run.say("summary", f"{talk.name}: {', '.join(figures)}. Task so far: ${run.task.state.cost_usd:.2f}.")
    return replace(outcome, text=secrets.mask(outcome.text), remedies=list(dict.fromkeys(remedies)))


def _record_name(talk: Talk) -> str:
    return "answers/" + os.fsencode(talk.name).hex()[:120]


def recalled(run: Run, talk: Talk) -> SessionResult | None:
    """The answer that this very step got before a crash."""
    record = run.task.recall(_record_name(talk))
    return SessionResult(**record["outcome"]) if record.get("steps") == run.task.state.steps else None


def converse(run: Run, talk: Talk) -> SessionResult:
    """The caller oversees it. Running out of turns is no failure here: the work decides."""
    if known := recalled(run, talk):
        return known
    run.show(f"{talk.name}: prompt", fenced(talk.prompt[:200_000]))
    outcome = _persevere(run, talk)
    if outcome.failure == "stopped":
        raise Stopped
    if outcome.failure not in (None, "turns"):
        lasting = outcome.failure in ("login", "credit", "model", "unguarded")
        detail = one_line(secrets.mask(outcome.detail), 400)
        raise (Problem if lasting else SessionFailed)(outages.explain(outcome.failure, run.settings, detail))
    run.task.keep(_record_name(talk), steps=run.task.state.steps, outcome=asdict(outcome))
    run.show(f"{talk.name}: final message", outcome.text or "(empty)")
    return outcome


def get_ready(run: Run, *, shell: bool) -> None:
    """All that can refuse a session, before anything is spent."""
    binary.require_login()
    if shell:
        preparation.prepare(run)


def session(run: Run, talk: Talk, terms: Terms) -> tuple[SessionResult, Watch]:
    get_ready(run, shell=talk.rights.shell)
    if not recalled(run, talk):
        budget.require_funds(run)
    run.hooks_passed &= talk.rights.writes != "code"
    with overseen(run, terms) as watch:
        outcome = converse(run, talk)
    report_undone(run, talk.name, watch)
    return outcome, watch


def report_undone(run: Run, name: str, watch: Watch) -> None:
    if watch.undone:
        state = run.task.state
        state.risks = [*state.risks[-29:], one_line(f"{UNDONE} {name}: it {', '.join(watch.undone)}.")]


def wrote_nothing(outcome: SessionResult, missing: list[str]) -> Problem:
    ending = (
        "It reached `max_turns`."
        if outcome.failure == "turns"
        else f"It said: {one_line(outcome.text) or 'nothing'}"
    )
    return Problem(f"The session did not write {' or '.join(missing)}. {ending}")
