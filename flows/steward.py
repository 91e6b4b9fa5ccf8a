"""Noticing that a task and its run may have drifted apart, from the times and sizes of files.

An idle look starts no process, and asks nothing of the server.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from vibe_racer import secrets, settings
from vibe_racer.errors import Problem
from vibe_racer.flows import holds, mirror, runs
from vibe_racer.flows.client import client
from vibe_racer.flows.records import PausedUntil, Wanted
from vibe_racer.tasks import landings, lock
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.names import FOLDER
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.records import FlowRunId, Halted, Holder
from vibe_racer.tasks.task import Folder, Task

_PAGE = 200
_LONGEST_WAIT = 60


def _stamps(paths: Iterable[Path | str]) -> list[tuple[int, int] | None]:
    stamps: list[tuple[int, int] | None] = []
    for path in paths:
        try:
            facts = os.stat(path)  # noqa: PTH116 - this is the hot loop of an idle worker
            stamps.append((facts.st_mtime_ns, facts.st_size))
        except OSError:
            stamps.append(None)
    return stamps


def _paths_that_matter(folder: Folder, task: Task | None) -> list[str]:
    git = folder.project.common_dir
    home = task.folder if task else folder.worktree / folder.plan_dir
    paths = [folder.records.path(kind) for kind in (Holder, Halted, Wanted, FlowRunId)]
    paths += [home, home / "state.yml", git / "refs/heads" / folder.branch]
    if task and not task.is_over:
        paths += sorted(home.glob("*.md"))
    if task and task.place == "worktree" and (task.is_over or task.state.base.after):
        base = landings.base_of(task)
        paths += [git / "refs/heads" / base, git / "refs/remotes/origin" / base]
    return [str(path) for path in paths]


@dataclass
class _Watch:
    folder: Folder
    paths: list[str] = field(default_factory=list)
    aligned: object = None
    """How the files were when the run was last in line with them."""
    seen: object = None
    run: str | None = None
    alarm: float | None = None
    """When to look again though nothing has changed: at the end of a Pause, or after a failure."""
    failures: int = 0

    def is_due(self, *, at_once: bool) -> bool:
        """A change is left until it has held still for one look, since an operation has several steps."""
        stamps = _stamps(self.paths)
        if stamps and stamps[0] and lock.is_live(self.folder):
            self.aligned = None
            return False
        is_still = stamps == self.seen
        self.seen = stamps
        if self.alarm and self.alarm <= time.time():
            return True
        return stamps != self.aligned and (at_once or is_still or self.aligned is None)

    def align(self) -> None:
        folder = self.folder
        before = self.seen
        try:
            task = mirror.align(folder)
        except Exception as error:  # one task's trouble must not stop the others
            if not self.failures:
                print(secrets.mask(f"{folder.project.root}: {folder.name}: {error!r}"), flush=True)
            self.failures += 1
            self.aligned = before
            self.alarm = time.time() + min(2 * self.failures, _LONGEST_WAIT)
            return
        self.failures = 0
        paths = _paths_that_matter(folder, task)
        # Files that were not watched before may have changed meanwhile, so they get one more look.
        self.aligned = before if paths == self.paths else []
        self.paths = paths
        known = folder.records.load(FlowRunId)
        self.run = known.id if known else None
        self.alarm = holds.pause_ends(folder) if task and folder.records.has(PausedUntil) else None


@dataclass
class _ProjectWatch:
    root: Path
    paths: list[Path] = field(default_factory=list)
    outline: object = None
    tasks: dict[str, _Watch] = field(default_factory=dict)

    def refresh(self) -> None:
        """Find its tasks again, if any may have come or gone."""
        outline = _stamps([self.root / settings.FILE, *self.paths])
        if outline == self.outline:
            return
        self.outline = outline
        try:
            project = projects.find(self.root)
            self.paths = [project.worktrees, project.private]
            names = _names_in(project) if project.root == self.root else set()
        except Problem:  # it has moved, or its settings are half saved
            return
        self.tasks = {name: self.tasks.get(name) or _Watch(Folder(project, name)) for name in sorted(names)}
        for name, watch in self.tasks.items():
            watch.folder = Folder(project, name)


def _names_in(project: Project) -> set[str]:
    """Of the tasks that have a worktree, a run, or a wish for one."""
    with_records = (project.private.glob(f"*/{kind.FILE}.json") for kind in (FlowRunId, Wanted))
    names = {path.parent.name for paths in with_records for path in paths}
    return names | {path.name for path in project.worktrees.glob("*/") if FOLDER.fullmatch(path.name)}


def _missing(ids: list[str]) -> list[str]:
    """Prefect tells nobody of a deletion. Usually one count shows that there has been none."""
    with client() as api:
        if not ids or api.count_flow_runs(flow_run_filter=runs.with_ids(ids)) == len(ids):
            return []
    half = len(ids) // 2
    return _missing(ids[:half]) + _missing(ids[half:]) if half else ids


class Steward:
    """Keeps the runs of every project on this machine in line with their tasks."""

    def __init__(self) -> None:
        self._projects: dict[Path, _ProjectWatch] = {}
        self._states: dict[str, UUID | None] = {}

    @property
    def _watches(self) -> list[_Watch]:
        return [watch for project in self._projects.values() for watch in project.tasks.values()]

    @property
    def folders(self) -> list[Folder]:
        """Any thread may ask, since the dictionaries are replaced, and never changed."""
        return [watch.folder for watch in self._watches]

    def find_projects(self) -> None:
        with suppress(Problem):
            known = projects.all_known()
            self._projects = {root: self._projects.get(root) or _ProjectWatch(root) for root in known}

    @property
    def _run_ids(self) -> list[str]:
        return sorted({watch.run for watch in self._watches if watch.run})

    def doubt(self, run_ids: set[str]) -> None:
        """These runs may have been changed on the server."""
        for watch in self._watches:
            if watch.run in run_ids:
                watch.aligned = None

    def notice_deletions(self) -> None:
        self.doubt(set(_missing(self._run_ids)))

    def notice_changes(self) -> None:
        """For when the server's own word of them may not have come."""
        ids = self._run_ids
        states: dict[str, UUID | None] = {}
        with client() as api:
            for start in range(0, len(ids), _PAGE):
                page = api.read_flow_runs(flow_run_filter=runs.with_ids(ids[start : start + _PAGE]))
                states |= {str(run.id): run.state_id for run in page}
        self.doubt({run for run, state in states.items() if self._states.get(run) != state})
        self._states = states

    def look(self, *, at_once: bool) -> None:
        for project in self._projects.values():
            project.refresh()
        for watch in self._watches:
            if watch.is_due(at_once=at_once):
                watch.align()
