"""Waiting out a usage limit or an outage, and naming the failures that waiting cannot cure."""

import os
import time
from collections.abc import Iterator

import psutil

from vibe_racer import files
from vibe_racer.agent.request import Failure, SessionResult
from vibe_racer.home import private_folder
from vibe_racer.laps.run import Run
from vibe_racer.settings import Settings

_OUTAGE_SECONDS = (2, 4, 8, 15, 30, 60, 120, 300, 600, 600)
_LIMIT_SECONDS = (5, 15, 60, 300, *[900] * 24)
_CRASH_SECONDS = (0, 2)
_EXPLANATIONS: dict[Failure | None, str] = {
    "login": "Claude refused the login or the key. Log in again, or correct ANTHROPIC_API_KEY.",
    "credit": "The Claude account has no credit. Add some.",
    "model": "Claude does not know this model. Correct `models` in .vibe-racer.yml.",
    "too_long": "The prompt is too long for the model. Shorten the task's documents, or `context`.",
    "request": "The API rejected the request.",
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
    return _EXPLANATIONS[failure].format(idle=settings.limits.idle_minutes) + (
        f" ({detail})" if detail else ""
    )


class Waits:
    """One session's patience. Each kind of wait has its own bound."""

    def __init__(self, run: Run) -> None:
        self.run, self._hold = run, private_folder("projects") / "usage-limit.json"
        self._left: dict[Failure | None, Iterator[int]] = {
            "transient": iter(_OUTAGE_SECONDS),
            "usage_limit": iter(_LIMIT_SECONDS),
            "crashed": iter(_CRASH_SECONDS),
        }

    def respect_hold(self) -> None:
        """A usage limit holds every task, for as long as the process that met it is still waiting."""
        while (
            (hold := files.read_record(self._hold))
            and hold["until"] > time.time()
            and psutil.pid_exists(hold["pid"])
        ):
            until = time.strftime("%a %H:%M:%S", time.localtime(hold["until"]))
            self.run.announce("warning", f"Usage limit reached. Waiting until {until}.")
            self.run.sleep(hold["until"] - time.time())
            self.run.announce("info", "The wait is over.")

    def sit_out(self, outcome: SessionResult) -> bool:
        """Whether to try again."""
        if (seconds := next(self._left.get(outcome.failure, iter(())), None)) is None:
            return False
        if outcome.failure == "usage_limit":
            known = outcome.resets_at and outcome.resets_at > time.time()
            until = (outcome.resets_at or 0) + 1 if known else time.time() + seconds
            files.write_record(self._hold, until=until, pid=os.getpid())
        else:
            cause = (
                "The claude process died"
                if outcome.failure == "crashed"
                else "The API is overloaded or unreachable"
            )
            self.run.say("warning", f"{cause}. Going on in {seconds} s.")
            self.run.sleep(seconds)
        return True
