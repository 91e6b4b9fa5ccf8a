"""Running tasks' flows in this process, side by side: for a terminal, and for a sweep."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, field, replace
from pathlib import Path

from prefect.events.worker import EventsWorker
from prefect.exceptions import Abort, Pause
from prefect.flow_engine import run_flow
from prefect.logging.handlers import APILogWorker

from vibe_racer import bugs
from vibe_racer.errors import Halt
from vibe_racer.flows import claim, race
from vibe_racer.flows.client import client, context
from vibe_racer.flows.server import local
from vibe_racer.flows.server.local import ServerGone
from vibe_racer.flows.task_run import TaskRun
from vibe_racer.operations.watcher import Watcher
from vibe_racer.sessions.budget import Pool
from vibe_racer.tasks import discovery, lock
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.records import Halted
from vibe_racer.tasks.reporting import Listener
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.transcript import Event
from vibe_racer.workspace import lifecycle

_SERVER_TRIES = 3


def _execute(run: TaskRun, is_asked_for: bool) -> str | None:
    """Claim the task's flow run and run it here. Returns what halted the task, if anything did."""
    halts: list[str] = []

    def listen(event: Event) -> None:
        if event.kind == "error":
            halts.append(event.text)
        run.listener(event)

    if not (mine := claim.claim(run.task, is_asked_for=is_asked_for)):
        return None
    retry = run.retry or mine.was_resumed  # of a task in error, only Retry schedules the run
    race.CLAIMED.set(replace(run, retry=retry, was_resumed=mine.was_resumed, listener=listen))
    with client(), context(), suppress(Pause, Abort):
        state = run_flow(race.race, flow_run=mine.run, return_type="state")
        if isinstance(error := getattr(state, "data", None), BaseException):
            raise error
        if getattr(state, "type", "") == "FAILED" and not halts and run.task.state.stage != "error":
            raise ServerGone(getattr(state, "message", ""))
    return halts[-1] if halts else None


@dataclass
class Driver:
    root: Path
    listener: Listener
    on_rest: Callable[[str, str | None], None] = lambda name, problem: None
    """Called with the task's folder, and with what halted it if anything did."""
    pool: Pool = field(default_factory=Pool)
    is_due: Callable[[Task], bool] = lambda task: True
    """Whether a task that a watcher has found ready is to be started."""
    errors: dict[str, Exception] = field(default_factory=dict)
    """What was raised outside a task's flow, by the task's folder."""
    _threads: dict[str, threading.Thread] = field(default_factory=dict)
    _stops: list[threading.Event] = field(default_factory=list)
    is_stopping: bool = False

    def _drive(self, task: Task, retry: bool, is_asked_for: bool, stop: threading.Event) -> str | None:
        steps_at_start = task.state.ledger.steps
        with lock.hold(task) as hold, self.pool.shared_with(1):
            for tries_left in reversed(range(_SERVER_TRIES)):
                task = lifecycle.ensure(discovery.by_name(projects.find(self.root), task.name))
                # A retry is used up once the task has moved: a new failure must not be retried too.
                may_retry = retry and task.state.ledger.steps == steps_at_start
                run = TaskRun(task, hold, may_retry, listener=self.listener, stop=stop, drive_pool=self.pool)
                try:
                    # In a sweep's context, it would suspend the sweep.
                    return Context().run(_execute, run, is_asked_for)
                except ServerGone as gone:
                    if not tries_left or stop.is_set():
                        raise ServerGone(f"{gone} The work is kept; drive again once it is back.") from None
                    self.listener(
                        Event(task.number, "warning", "The Prefect server is gone. Starting it again.")
                    )
                    local.wait(local.launch())
        return None

    def _work(self, task: Task, retry: bool, is_asked_for: bool, stop: threading.Event) -> None:
        problem: str | None
        try:
            problem = self._drive(task, retry, is_asked_for, stop)
        except Exception as error:
            self.errors[task.name] = error
            problem = bugs.describe(error)
            with suppress(Halt):
                if not isinstance(error, lock.Busy):
                    task.records.save(Halted(problem))
        self.on_rest(task.name, problem)

    def start(self, task: Task, *, retry: bool = False, is_asked_for: bool = False) -> None:
        """A task on hold moves only if a person asked for it: here, or by Resume or Retry."""
        self._stops.append(stop := threading.Event())
        if self.is_stopping:
            stop.set()
        arguments = (task, retry, is_asked_for, stop)
        self._threads[task.name] = threading.Thread(target=self._work, args=arguments, daemon=True)
        self._threads[task.name].start()

    def start_ready(self, watcher: Watcher) -> None:
        for task in filter(self.is_due, watcher.newly_ready(self.active)):
            self.start(task)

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
        while not self.is_stopping and (forever or self.active or (watcher and watcher.has_work)):
            time.sleep(0.05)
            if watcher:
                self.start_ready(watcher)
        deadline = time.monotonic() + 1.3
        for thread in self._threads.values():
            thread.join(max(0, deadline - time.monotonic()))

    def join(self) -> None:
        """After a stop, `wait` is in a hurry. This waits until every task has let go."""
        for thread in self._threads.values():
            thread.join()


def flush(seconds: float) -> None:
    """Send the logs and the laps' states that are still queued, unless the server is gone."""

    def drain() -> None:
        EventsWorker.drain_all(seconds)
        APILogWorker.drain_all(seconds)

    thread = threading.Thread(target=drain, daemon=True)
    thread.start()
    thread.join(seconds)
