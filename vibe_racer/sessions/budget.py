"""The spend limits: checked before each session, and shared between sessions that run at once."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field

from vibe_racer.documents.pause import Notice
from vibe_racer.tasks import transitions
from vibe_racer.tasks.pauses import NeedsOperator
from vibe_racer.tasks.state import LapCost
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.tasks.task import Task

_LOCK = threading.Lock()
_LEAST_USD = 0.0001


@dataclass
class Pool:
    """Dollars under one limit, from which several sessions may draw at the same time."""

    spent: float = 0
    promised: float = 0
    """To sessions that are running."""
    holders: int = 0
    parties: int = 0
    """How many may want a session at the same time."""

    def share(self, limit: float | None, spent: float) -> float:
        if limit is None:
            return math.inf
        return (limit - spent - self.promised) / max(1, self.parties - self.holders)

    def promise(self, usd: float) -> None:
        self.promised += usd
        self.holders += 1

    def release(self, usd: float) -> None:
        self.holders -= 1
        self.promised -= usd
        if not self.holders:
            self.promised = 0  # so that rounding errors do not add up

    @contextmanager
    def shared_with(self, parties: int) -> Iterator[None]:
        with _LOCK:
            self.parties += parties
        try:
            yield
        finally:
            with _LOCK:
                self.parties -= parties


@dataclass(frozen=True)
class RunLimits:
    """What bounds one run, besides the settings."""

    drive_pool: Pool = field(default_factory=Pool)
    """Shared by all tasks of one drive or sweep."""
    max_usd: float | None = None
    """In place of `limits.task_usd`."""
    max_sessions: int | None = None
    """In place of the execution lap's backstop."""
    slot: Callable[[], AbstractContextManager[object]] = nullcontext
    """Held during each session, for `limits.parallel_sessions`."""


class Budget:
    def __init__(self, task: Task, limits: RunLimits, stop: StopSignal) -> None:
        self.task_pool = Pool()
        self._task = task
        self._limits = limits
        self._stop = stop
        self._drive_limit = task.project.settings.limits.drive_usd
        self._task_limit = task.project.settings.limits.task_usd
        self._task_setting = "`limits.task_usd` in .vibe-racer.yml"
        if limits.max_usd is not None:
            self._task_limit = limits.max_usd
            self._task_setting = "the run's parameter `max_usd`"

    def require_funds(self) -> None:
        drive_setting = "`limits.drive_usd` in .vibe-racer.yml, or just start another drive"
        for who, limit, spent, setting in (
            ("task", self._task_limit, self._task.state.cost_usd, self._task_setting),
            ("drive", self._drive_limit, self._limits.drive_pool.spent, drive_setting),
        ):
            if limit is not None and limit - spent < _LEAST_USD:
                why = (
                    f"This {who} has spent ${spent:.2f} of its ${limit:.2f} limit. To go on, raise {setting}."
                )
                raise NeedsOperator("spend", Notice("spend limit", why, [f"Raise {setting}."]))

    def _reserve(self) -> float:
        """Dollars for one session, or nothing while all that is left is promised to others."""
        drive_pool = self._limits.drive_pool
        with _LOCK:
            if not (self.task_pool.holders or drive_pool.holders):
                self.require_funds()
            usd = min(
                self.task_pool.share(self._task_limit, self._task.state.cost_usd),
                drive_pool.share(self._drive_limit, drive_pool.spent),
            )
            if usd > 0:
                self.task_pool.promise(usd)
                drive_pool.promise(usd)
            return usd

    @contextmanager
    def allowance(self) -> Iterator[float]:
        """A slot for one session, and the dollars that it may spend. It waits for both."""
        with self._limits.slot():
            while (usd := self._reserve()) <= 0:
                if not self.task_pool.holders:
                    self.require_funds()
                self._stop.sleep(0.2)
            try:
                yield usd
            finally:
                with _LOCK:
                    self.task_pool.release(usd)
                    self._limits.drive_pool.release(usd)

    def charge(self, lap: str, cost: LapCost) -> None:
        """It is saved at once, so that a crash cannot lose it."""
        self._task.apply(transitions.charged, lap, cost)
        self._task.save()
        with _LOCK:
            self._limits.drive_pool.spent += cost.usd
