"""Looking at a project's pull requests when each is due, in a thread, so that no network holds up a watch."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from vibe_racer.errors import Problem
from vibe_racer.tasks import discovery, pull_request
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.pull_request import PullRequest
from vibe_racer.tasks.task import Folder, Task
lazy from vibe_racer.operations import follow
lazy from vibe_racer.operations.holding import Seams
lazy from vibe_racer.tasks.reporting import SILENT

_SCAN_SECONDS = 5


class Follower:
    def __init__(self, on_news: Callable[[Task, str], None], number: int | None, seams: Seams | None) -> None:
        self._on_news = on_news
        self._number = number
        self._seams = seams
        self._thread: threading.Thread | None = None
        self._next_scan = 0.0
        self._driven: set[str] = set()
        """Tasks with a pull request that are being driven. Each gets a look as soon as it rests."""
        self._looked_at: set[str] = set()
        self._unreadable: set[str] = set()

    @property
    def has_work(self) -> bool:
        return bool(self._thread or self._driven)

    def _is_due(self, task: Folder, *, has_rested: bool) -> bool:
        with suppress(Problem):  # `pr N` reports a damaged record
            record = pull_request.of(task)
            if record and record.next_look is not None and self._number in (None, task.number):
                return record.next_look <= time.time() or (has_rested and record.limited_until <= time.time())
        return False

    def _look(self, project: Project, names: list[str]) -> None:
        seams = self._seams or Seams(SILENT)
        for name in names:
            try:
                task = discovery.by_name(project, name)
            except Problem:  # it is gone or broken, until it is next driven
                self._unreadable.add(name)
                continue
            self._looked_at.add(name)
            with suppress(Problem):  # another process is looking
                for text in follow.look(task, seams, time.time()):
                    self._on_news(task, text)

    def poll(self, project: Project, busy: set[str]) -> set[str]:
        """Start the looks that are due. Returns the tasks whose looks have ended, and may now be ready."""
        self._driven |= {
            name for name in busy - self._driven if Folder(project, name).records.has(PullRequest)
        }
        if self._thread and self._thread.is_alive():
            return set()
        if self._thread:
            self._thread = None
            ended = self._looked_at
            self._looked_at = set()
            return ended
        rested = self._driven - busy
        self._driven -= rested
        self._unreadable -= rested
        names = set(rested)
        if time.monotonic() > self._next_scan:
            self._next_scan = time.monotonic() + _SCAN_SECONDS
            found = {path.parent.name for path in project.private.glob(f"*/{PullRequest.FILE}.json")}
            names |= found - busy - self._unreadable
        if due := [n for n in sorted(names) if self._is_due(Folder(project, n), has_rested=n in rested)]:
            self._thread = threading.Thread(target=self._look, args=(project, due), daemon=True)
            self._thread.start()
        return set()
