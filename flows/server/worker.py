"""This machine's worker. It starts the runs of its own queue, and sweeps that name no machine, and it keeps
each task's run in line with the task's files.

It stands in for Prefect's process worker, which imports everything anew for each run, and gives up on a run
when one request fails.
"""

import importlib
import queue
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from prefect.exceptions import ObjectNotFound

from vibe_racer import secrets
from vibe_racer.errors import Problem
from vibe_racer.flows import deployments, handover, runner, tidying
from vibe_racer.flows.chaser import Chaser
from vibe_racer.flows.client import client
from vibe_racer.flows.server import local
from vibe_racer.flows.server.launcher import Launcher
from vibe_racer.flows.server.news import News
from vibe_racer.flows.steward import Steward
from vibe_racer.tasks import project as projects

_LOOK_SECONDS = 1
_POLL_SECONDS = 3
_HEARTBEAT_SECONDS = 30
_TIDY_SECONDS = 15
_BELL = "bell"
_GAP = "gap"


@dataclass
class _Chore:
    """What fails is done again when it is next due. A failure is logged once, however long it lasts."""

    work: Callable[[], None]
    seconds: float
    _due: float = 0
    _failure: str = ""

    def do(self, *, at_once: bool = False) -> None:
        if not at_once and time.monotonic() < self._due:
            return
        self._due = time.monotonic() + self.seconds
        try:
            self.work()
            self._failure = ""
        except BrokenPipeError:  # the launcher is dead, and the next command starts another worker
            raise
        except Exception as error:
            if self._failure != (failure := secrets.mask(repr(error))):
                print(f"{time.ctime()}: {failure}", flush=True)
            self._failure = failure


def _heartbeat() -> None:
    with client() as api:
        api.send_worker_heartbeat(deployments.POOL, local.machine(), _HEARTBEAT_SECONDS)


class _Dispatcher:
    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._started: dict[object, float] = {}
        """By the id of the run's state, when a process was last started for it."""

    def start_what_is_due(self) -> None:
        queues = [local.machine(), "default"]
        try:
            with client() as api:
                due = api.get_scheduled_flow_runs_for_work_pool(deployments.POOL, queues, datetime.now(UTC))
        except ObjectNotFound:  # the database is new
            deployments.register()
            return
        now = time.monotonic()
        self._started = {state: at for state, at in self._started.items() if now < at + _POLL_SECONDS / 2}
        for run in (entry.flow_run for entry in due):
            if run.state_id not in self._started:
                self._started[run.state_id] = now
                self._launcher.start(str(run.id))


def _chase_pull_requests(steward: Steward) -> None:
    """In a thread of its own, so that no network holds up a run."""
    chaser = Chaser()
    look = _Chore(lambda: chaser.look(steward.folders, time.time()), 0)
    while True:
        time.sleep(_POLL_SECONDS)
        look.do()


def _keep_in_line(steward: Steward, doubts: queue.SimpleQueue[str]) -> None:
    """`doubts` brings the ids of runs that have changed, bells from commands, and gaps in the news."""
    heard: set[str] = set()
    look = _Chore(lambda: steward.look(at_once=_BELL in heard), 0)
    chores = [_Chore(steward.notice_deletions, _POLL_SECONDS), _Chore(tidying.tidy, _TIDY_SECONDS)]
    finding = _Chore(steward.find_projects, _POLL_SECONDS)
    comparing = _Chore(steward.notice_changes, 0)
    while True:
        finding.do(at_once=_BELL in heard)
        for chore in chores:
            chore.do()
        steward.doubt(heard)
        if _GAP in heard:
            comparing.do()
        look.do()
        heard.clear()
        with suppress(queue.Empty):
            heard.add(doubts.get(timeout=_LOOK_SECONDS))
            while True:
                heard.add(doubts.get_nowait())


def _serve(launcher: Launcher) -> None:
    doubts: queue.SimpleQueue[str] = queue.SimpleQueue()  # its `put` is safe in a signal handler
    is_due = threading.Event()

    def on_change(run_id: str, state_type: str) -> None:
        if state_type == "SCHEDULED":
            is_due.set()
        else:
            doubts.put(run_id)

    signal.signal(handover.BELL, lambda *_: doubts.put(_BELL))
    News(on_change, on_gap=lambda: doubts.put(_GAP))
    steward = Steward()
    threading.Thread(target=_keep_in_line, args=(steward, doubts), daemon=True).start()
    threading.Thread(target=_chase_pull_requests, args=(steward,), daemon=True).start()
    local.worker_daemon().note(ready=True, has_bell=True)
    dispatch = _Chore(_Dispatcher(launcher).start_what_is_due, _POLL_SECONDS)
    chores = [_Chore(_heartbeat, _HEARTBEAT_SECONDS), _Chore(runner.close_abandoned, _LOOK_SECONDS)]
    while True:
        was_called = is_due.wait(_LOOK_SECONDS)
        is_due.clear()
        dispatch.do(at_once=was_called)
        for chore in chores:
            chore.do()


def main() -> None:
    importlib.import_module("vibe_racer.agent.session")  # a run would import it only at its first session
    try:
        deployments.register()
        for root in projects.all_known():
            deployments.announce(root)
        local.worker_daemon().note(tasks_flow=str(deployments.race_flow_id()))
    except Problem as problem:
        local.worker_daemon().note(failure=str(problem))
        raise
    _serve(Launcher(runner.main))


if __name__ == "__main__":
    main()
