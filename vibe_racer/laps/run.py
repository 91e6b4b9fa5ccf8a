"""A task in motion: what every lap is handed."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.documents.pause import Pause
from vibe_racer.errors import Problem, Stopped
from vibe_racer.git.repo import Repo
from vibe_racer.git.scope import Scope
from vibe_racer.git.snapshots import Snapshots
from vibe_racer.laps.spend import Purse
from vibe_racer.settings import Settings
from vibe_racer.tasks import lock, transcript, workspace
from vibe_racer.tasks.state import PauseKind
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.transcript import Event

Listener = Callable[[Event], None]


class NeedsOperator(Problem):
    """Within a lap it becomes a pause. Elsewhere it is reported like any other problem."""

    def __init__(self, kind: PauseKind, pause: Pause) -> None:
        super().__init__(f"{pause.why}\n{pause.output}".strip())
        self.kind, self.pause = kind, pause


@dataclass
class Run:
    task: Task
    hold: lock.Hold
    listeners: list[Listener] = field(default_factory=list)
    stop: threading.Event = field(default_factory=threading.Event)
    drive_purse: Purse = field(default_factory=Purse)
    task_purse: Purse = field(default_factory=Purse)
    retry: bool = False
    """Whether a task in error is to redo the lap that failed."""
    # The flow supplies these:
    was_resumed: bool = False
    halt: str | None = None
    as_task: Callable[[str, Callable[[], None]], None] = lambda name, work: work()
    slot: Callable[[], AbstractContextManager[object]] = nullcontext
    show: Callable[[str, str], None] = lambda title, markdown: None
    show_progress: Callable[[float], None] = lambda fraction: None
    max_sessions: int | None = None
    max_usd: float | None = None

    sessions_left: int | None = None
    """The backstop of the execution lap; None until the lap starts."""
    hooks_folder: Path | None = None
    hooks_passed: bool = False
    """The pre-commit hook has passed the code as it now is."""

    @property
    def settings(self) -> Settings:
        return self.task.project.settings

    @cached_property
    def repo(self) -> Repo:
        return workspace.repo(self.task)

    @cached_property
    def snapshots(self) -> Snapshots:
        return workspace.snapshots_of(self.task, self.repo)

    def scope(self) -> Scope:
        """The task's changes, committed or not."""
        return workspace.scope(self.task, self.repo, self.snapshots.take(afresh=True))

    def say(self, kind: str, text: str) -> None:
        event = Event(self.task.number, kind, secrets.mask(text[:100_000]))
        transcript.append(self.task, event)
        for listener in self.listeners:
            listener(event)

    def announce(self, kind: str, text: str) -> None:
        """Say it, and let `pitwall` show it."""
        self.task.keep("doing", text=text)
        self.say(kind, text)

    def must_stop(self) -> bool:
        if not self.stop.is_set() and (self.task.private / "stop.json").exists():
            self.stop.set()
        return self.stop.is_set()

    def sleep(self, seconds: float) -> None:
        until = time.time() + seconds  # the wall clock goes on while a laptop sleeps
        while not self.must_stop():
            if time.time() >= until:
                return
            self.stop.wait(min(0.2, until - time.time()))
        raise Stopped

    def lap(self, name: str, work: Callable[[], object]) -> None:
        """Do `work` as one named unit of the flow. Needing the operator is no failure of it."""
        needs: list[NeedsOperator] = []

        def announced() -> None:
            self.announce("lap", name)
            try:
                work()
            except NeedsOperator as need:
                needs.append(need)

        self.as_task(name, announced)
        if needs:
            raise needs[0]


@contextmanager
def holding(task: Task, listener: Listener, seconds: float = 0.5) -> Iterator[Run]:
    """For a command that changes a task outside a flow."""
    with lock.hold(task, seconds) as hold:
        workspace.ensure(task)
        task.keep("doing", text="A command is changing it")
        yield Run(task, hold, [listener])
