"""`limits.parallel_sessions`, as a Prefect global concurrency limit.

A run keeps the slots that it takes until it rests, which saves two calls between any two sessions.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

import httpx

from vibe_racer.errors import Halt
from vibe_racer.flows.client import client
from vibe_racer.flows.server import local
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.tasks.work_records import Leases

_LEASE_SECONDS = 60
_LOCKED = 423
_limits: dict[str, int] = {}


class Slots:
    def __init__(self, log: TaskLog, stop: StopSignal) -> None:
        self._task = log.task
        self._log = log
        self._stop = stop
        self._lock = threading.Lock()
        self._name = f"sessions-{self._task.project.key}-{local.machine()}"
        of_a_killed_run = self._task.records.load(Leases) or Leases([])
        self._leases = list(of_a_killed_run.held)
        self._idle: list[str] = []
        self.release()

    def _lease(self) -> str | None:
        limit = self._task.project.settings.limits.parallel_sessions
        with client() as api:
            if _limits.get(self._name) != limit:
                with local.exclusively():
                    api.upsert_global_concurrency_limit_by_name(self._name, limit)
                _limits[self._name] = limit
            try:
                reply = api.increment_concurrency_slots_with_lease(
                    [self._name], 1, "concurrency", _LEASE_SECONDS
                ).json()
            except httpx.HTTPStatusError as error:
                if error.response.status_code != _LOCKED:
                    raise
                return None
        if not reply["limits"]:  # the limit was deleted, and a missing one would not be enforced
            del _limits[self._name]
            return None
        self._leases.append(reply["lease_id"])
        self._task.records.save(Leases(self._leases))
        return str(reply["lease_id"])

    def _take(self) -> str | None:
        with self._lock:
            return self._idle.pop() if self._idle else self._lease()

    @contextmanager
    def slot(self) -> Iterator[None]:
        if not (lease := self._take()):
            self._log.announce("info", "Waiting for a free session (`limits.parallel_sessions`).")
            while not (lease := self._take()):
                self._stop.sleep(0.25)
        try:
            yield
        finally:
            with self._lock:
                if self._idle:
                    self._give_back(lease)
                else:
                    self._idle.append(lease)

    def renew(self) -> None:
        for lease in list(self._leases):
            with suppress(Halt), client() as api:
                api.renew_concurrency_lease(UUID(lease), _LEASE_SECONDS)

    def _give_back(self, lease: str) -> None:
        with suppress(Halt), client() as api:  # otherwise it expires
            api.release_concurrency_slots_with_lease(UUID(lease))
        self._leases.remove(lease)

    def release(self) -> None:
        for lease in list(self._leases):
            self._give_back(lease)
        self._task.records.delete(Leases)
