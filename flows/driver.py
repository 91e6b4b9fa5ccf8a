"""Running tasks' flows in this process, side by side: for a terminal, and for a sweep."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, field
from pathlib import Path

from prefect.events.worker import EventsWorker
from prefect.exceptions import Abort, Pause
from prefect.flow_engine import run_flow
from prefect.logging.handlers import APILogWorker

from vibe_racer import bugs
from vibe_racer.errors import Halt
from vibe_racer.flows import claim, race, server
from vibe_racer.flows.client import client, context
from vibe_racer.flows.server import ServerGone
from vibe_racer.laps.run import Listener, Run
from vibe_racer.laps.spend import Purse
from vibe_racer.tasks import discovery, lock, workspace
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.transcript import Event
from vibe_racer.tasks.watcher import Watcher

_SERVER_TRIES = 3


def _execute(run: Run) -> None:
    flow_run = claim.claim(run)
    race.CLAIMED.set(run)
    with client(), context(), suppress(Pause, Abort):
        state = run_flow(race.race, flow_run=flow_run, return_type="state")
        if isinstance(error := getattr(state, "data", None), BaseException):
            raise error
        if getattr(state, "type", "") == "FAILED" and not run.halt and run.task.state.stage != "error":
            raise ServerGone(getattr(state, "message", ""))
    claim.refresh(flow_run, run.task)


@dataclass
class Driver:
    root: Path
    listener: Listener
    on_rest: Callable[[str, str | None], None] = lambda name, problem: None
    """Called with the task's folder, and with what halted it if anything did."""
    purse: Purse = field(default_factory=Purse)
    _threads: dict[str, threading.Thread] = field(default_factory=dict)
    _stops: list[threading.Event] = field(default_factory=list)
    is_stopping: bool = False

    def _drive(self, task: Task, retry: bool, stop: threading.Event) -> str | None:
        with lock.hold(task) as hold, self.purse.shared_with(1):
            for tries_left in reversed(range(_SERVER_TRIES)):
                workspace.ensure(task := discovery.by_name(projects.find(self.root), task.name))
                run = Run(task, hold, [self.listener], stop, self.purse, retry=retry)
                try:
                    Context().run(_execute, run)  # in a sweep's context, suspending would suspend the sweep
                    return run.halt
                except ServerGone as gone:
                    if not tries_left or stop.is_set():
                        raise ServerGone(f"{gone} The work is kept; drive again once it is back.") from None
                    self.listener(
                        Event(task.number, "warning", "The Prefect server is gone. Starting it again.")
                    )
                    server.wait(server.launch())
                    retry = run.retry
        return None

    def _work(self, task: Task, retry: bool, stop: threading.Event) -> None:
        problem: str | None
        try:
            problem = self._drive(task, retry, stop)
        except Exception as error:
            problem = bugs.describe(error)
            with suppress(Halt):
                if not isinstance(error, lock.Busy):
                    task.keep("halt", message=problem)
        self.on_rest(task.name, problem)

    def start(self, task: Task, *, retry: bool = False) -> None:
        self._stops.append(stop := threading.Event())
        self._threads[task.name] = threading.Thread(target=self._work, args=(task, retry, stop), daemon=True)
        self._threads[task.name].start()

    @property
    def active(self) -> set[str]:
        return {name for name, thread in self._threads.items() if thread.is_alive()}

    def stop(self) -> None:
        """Safe in a signal handler."""
        self.is_stopping = True
        for event in self._stops:
            event.set()

    def wait(self, watcher: Watcher | None = None, *, forever: bool = False) -> None:
        """Until every task rests. With a watcher, tasks that become ready meanwhile are started too."""
        while not self.is_stopping and (forever or self.active):
            time.sleep(0.05)
            for task in watcher.newly_ready(self.active) if watcher else []:
                self.start(task)
        deadline = time.monotonic() + 1.3
        for thread in self._threads.values():
            thread.join(max(0, deadline - time.monotonic()))


def flush(seconds: float) -> None:
    """Send the logs and the laps' states that are still queued, unless the server is gone."""

    def drain() -> None:
        EventsWorker.drain_all(seconds)
        APILogWorker.drain_all(seconds)

    thread = threading.Thread(target=drain, daemon=True)
    thread.start()
    thread.join(seconds)
