"""Noticing that a task has become ready, from the times and sizes of its files, and from its pull request."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from vibe_racer import settings
from vibe_racer.errors import Problem
from vibe_racer.operations import triage
from vibe_racer.operations.follower import Follower
from vibe_racer.tasks import discovery
from vibe_racer.tasks.project import Project, find
from vibe_racer.tasks.records import Halted
from vibe_racer.tasks.status import TaskStatus
from vibe_racer.tasks.task import Broken, Task
lazy from vibe_racer.operations.holding import Seams

_SLOW_SECONDS = 2
_SETTLE_SECONDS = 0.03


def _stamp(*paths: Path | str) -> list[tuple[int, int]]:
    stamps = []
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 - this is the hot loop of an idle watch
            stamps.append((status.st_mtime_ns, status.st_size))
    return stamps


class Watcher:
    def __init__(
        self,
        project: Project,
        on_fault: Callable[[Task | Broken, TaskStatus], None],
        number: int | None = None,
        on_news: Callable[[Task, str], None] = lambda task, text: None,
        seams: Seams | None = None,
    ) -> None:
        self._project = project
        self._on_fault = on_fault
        self._number = number
        self._follower = Follower(on_news, number, seams)
        self._outline: object = None
        self._seen: dict[str, tuple[list[str], object]] = {}
        """For each task that can still move: the files that can move it, and how they last were."""
        self._over: set[str] = set()
        self._in_others_hands: set[str] = set()
        self._started: set[str] = set()
        self._slow_look = 0.0

    @property
    def has_work(self) -> bool:
        """Whether a sweep must stay, although no task is running."""
        return self._follower.has_work

    def _look_at(self, found: Task | Broken, *, only_note: bool) -> Task | None:
        task, rest = triage.assess(found)
        folder = task.folder if isinstance(task, Task) else task.worktree / task.plan_dir
        paths = [str(path) for path in (folder / "state.yml", task.link / "state.yml", rest.file) if path]
        self._seen[task.name] = (paths, _stamp(*paths))
        self._in_others_hands.discard(task.name)
        if rest.kind in ("running", "queued"):
            self._in_others_hands.add(task.name)
        # A finished task that has its worktree can be revised, synced or landed.
        if rest.kind == "over" and not (isinstance(task, Task) and task.place == "worktree"):
            self._over.add(task.name)
            del self._seen[task.name]
        if rest.is_fault and not only_note:
            self._on_fault(task, rest)
        if rest.kind != "ready" or not isinstance(task, Task):
            return None
        halt = task.records.load(Halted)
        # What has just halted would halt again; what a person cancelled waits for a person.
        if halt and (halt.cancelled or only_note):
            return None
        return task

    def _due(self, busy: set[str]) -> list[Task | Broken]:
        project = self._project
        followed = self._follower.poll(project, self._started)
        self._over -= followed
        outline = _stamp(project.plans, project.worktrees, project.root / settings.FILE)
        if outline != self._outline:
            self._outline = outline
            fresh = find(project.root)
            with suppress(Problem):  # half-saved settings: go on with the last good ones
                self._project = fresh if fresh.settings else project
            return discovery.all_tasks(self._project, self._number, skip=self._over | busy)
        names = {
            name
            for name, (paths, stamp) in self._seen.items()
            if name not in busy and _stamp(*paths) != stamp
        }
        if names:
            time.sleep(_SETTLE_SECONDS)  # an editor may be half way through saving
        if time.monotonic() > self._slow_look:
            self._slow_look = time.monotonic() + _SLOW_SECONDS
            names |= self._in_others_hands
        numbers = {int(name[:4]) for name in (names | self._started | followed) - busy}
        return [task for number in numbers for task in discovery.all_tasks(project, number, skip=busy)]

    def newly_ready(self, busy: set[str]) -> list[Task]:
        self._started |= busy
        looks = [self._look_at(task, only_note=task.name in self._started) for task in self._due(busy)]
        ready = [task for task in looks if task]
        self._started = busy | {task.name for task in ready}
        return ready
