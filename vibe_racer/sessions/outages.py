"""Waiting out a usage limit or an outage, and naming the failures that waiting cannot cure."""

import hashlib
import os
import time
from collections.abc import Iterator

import psutil

from vibe_racer import secrets
from vibe_racer.agent.request import Failure, SessionResult
from vibe_racer.home import private_folder
from vibe_racer.settings import Settings
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.tasks.store import Store
from vibe_racer.tasks.work_records import UsageHold
from vibe_racer.text import one_line

_OUTAGE_SECONDS = (2, 4, 8, 15, 30, 60, 120, 300, 600, 600)
_LIMIT_SECONDS = (5, 15, 60, 300, *[900] * 24)
_CRASH_SECONDS = (0, 2)
_LONG_WAIT_SECONDS = 600
_FOR_EVERY_MODEL = ("five_hour", "seven_day")
_CHOOSE_THE_ACCOUNT = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR")
_EXPLANATIONS: dict[Failure | None, str] = {
    "login": "Claude refused the login or the key. Log in again, or correct ANTHROPIC_API_KEY.",
    "credit": "The Claude account has no credit for this. Add some, or change `models`.",
    "model": "Claude does not know this model. Correct `models` in .vibe-racer.yml.",
    "too_long": "The prompt is too long for the model. Shorten the task's documents, or `context`.",
    "request": "The API rejected the request.",
    "refused": "Claude declined this request. Reword the task, or change `models`.",
    "too_much": "Claude's reply outgrew what the model can give. Ask for less in one step.",
    "usage_limit": "The usage limit did not lift after hours of waiting.",
    "transient": "The API could not be reached, or stayed overloaded, for half an hour.",
    "idle": "The session was silent for {idle:g} minutes (`limits.idle_minutes`), so it was ended. "
    "Its edits are kept.",
    "unguarded": "A tool ran that the guard had not seen, so the session was aborted. Something is switching "
    "Claude's hooks off: look at its managed settings.",
    "budget": "The session ran out of its budget at once.",
    "crashed": "The claude process ended unexpectedly.",
}


def explain(failure: Failure | None, settings: Settings, detail: str) -> str:
    explanation = _EXPLANATIONS[failure].format(idle=settings.limits.idle_minutes)
    return f"{explanation} ({detail})" if detail else explanation


def model_key(model: str | None) -> str:
    """A file name for a model, whose own name can hold any character."""
    return hashlib.sha256((model or "").encode(errors="replace")).hexdigest()[:12]


def _account_key() -> str:
    """Another login or provider has limits of its own."""
    chosen = sorted(item for item in os.environ.items() if item[0].startswith(_CHOOSE_THE_ACCOUNT))
    return hashlib.sha256(repr(chosen).encode()).hexdigest()[:12]


class Waits:
    """One session's patience. Each kind of wait has its own bound."""

    def __init__(self, log: TaskLog, stop: StopSignal, model: str | None) -> None:
        self._account = _account_key()
        self._model = f"{self._account}-{model_key(model)}"
        self._log = log
        self._stop = stop
        self._shared = Store(private_folder("projects"))
        self._left: dict[Failure | None, Iterator[int]] = {
            "transient": iter(_OUTAGE_SECONDS),
            "usage_limit": iter(_LIMIT_SECONDS),
            "crashed": iter(_CRASH_SECONDS),
        }

    def _hold(self) -> UsageHold | None:
        holds = (self._shared.load(UsageHold, key) for key in (self._account, self._model))
        live = (hold for hold in holds if hold and hold.until > time.time() and psutil.pid_exists(hold.pid))
        return next(live, None)

    def respect_hold(self) -> None:
        """A usage limit holds the sessions that it covers, while the process that met it is still waiting."""
        while hold := self._hold():
            until = time.strftime("%a %H:%M:%S", time.localtime(hold.until))
            seconds = hold.until - time.time()
            kind = "limit" if seconds > _LONG_WAIT_SECONDS else "warning"
            self._log.announce(kind, f"Usage limit reached. Waiting until {until}. ({hold.words})")
            self._stop.sleep(seconds)
            self._log.announce("info", "The wait is over.")

    def sit_out(self, result: SessionResult) -> bool:
        """Wait, if waiting can cure this failure. Returns whether to try again."""
        seconds = next(self._left.get(result.failure, iter(())), None)
        if seconds is None:
            return False
        words = one_line(secrets.mask(result.detail), 400)
        if result.failure == "usage_limit":
            until = time.time() + seconds
            if result.resets_at and result.resets_at > time.time():
                until = result.resets_at + 1
            covered = self._account if result.limit in _FOR_EVERY_MODEL else self._model
            self._shared.save(UsageHold(until, os.getpid(), words), covered)
            return True
        cause = "The API is overloaded or unreachable"
        if result.failure == "crashed":
            cause = "The claude process died"
        self._log.say("warning", f"{cause}. Going on in {seconds} s. ({words})")
        self._stop.sleep(seconds)
        return True
