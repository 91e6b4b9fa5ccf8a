"""The worker's part in pull requests: it sees to those that are followed or wanted, when nobody else does.

A look makes no run. Only a task that its pull request has given work is driven, in the task's own run.
"""

import time
from collections.abc import Iterable
from contextlib import suppress

from vibe_racer import bugs, secrets
from vibe_racer.errors import Problem
from vibe_racer.flows.records import Wanted
from vibe_racer.github.following import SOONEST_SECONDS
from vibe_racer.operations import follow
from vibe_racer.operations.holding import Seams
from vibe_racer.tasks import discovery, lock, status
from vibe_racer.tasks.pull_request import PullRequest
from vibe_racer.tasks.records import Halted, Holder
from vibe_racer.tasks.reporting import SILENT
from vibe_racer.tasks.task import Folder, Task

GRACE_SECONDS = 10
"""How long a look that is due is left to a watch or a sweep. A watch may have a login that we lack."""


def _has_moved_since_the_last_look(folder: Folder) -> bool:
    with suppress(OSError):  # a packed branch has no file, and has not moved since it was packed
        branch = folder.project.common_dir / "refs/heads" / folder.branch
        return branch.stat().st_mtime_ns > folder.records.path(PullRequest).stat().st_mtime_ns
    return False


def _is_due(folder: Folder, now: float) -> bool:
    try:
        record = folder.records.load(PullRequest)
    except Problem:  # `pr N` reports a damaged record
        return False
    if record is None or record.next_look is None or not (record.follow or record.is_wanted):
        return False
    if not (record.number or record.is_wanted) or record.limited_until > now or lock.is_live(folder):
        return False
    return record.next_look <= now or _has_moved_since_the_last_look(folder)


def _has_work_from_its_pull_request(task: Task) -> bool:
    """A task that was stopped, or whose run died, waits for a person as any other does."""
    record = task.records.load(PullRequest)
    if record is None or any(map(task.records.has, (Halted, Holder, Wanted))):
        return False
    is_asked = record.round or record.is_wanted or (record.asked_to_merge and task.state.delivery.sync)
    return bool(is_asked) and status.of(task).kind == "ready"


def _log(folder: Folder, text: str) -> None:
    print(secrets.mask(f"{time.ctime()}: {folder.project.root}: {folder.name}: {text}"), flush=True)


class Chaser:
    def __init__(self, seams: Seams | None = None) -> None:
        self._seams = seams or Seams(SILENT)
        self._our_turn: dict[tuple[object, str], float] = {}
        """For each task whose look is due, when we stop waiting for another process to take it."""

    def _see_to(self, folder: Folder, now: float) -> None:
        task = discovery.by_name(folder.project, folder.name)
        for text in follow.open_wanted(task, self._seams, now) or follow.look(task, self._seams, now):
            _log(folder, text)
        if _has_work_from_its_pull_request(discovery.by_name(folder.project, folder.name)):
            folder.records.save(Wanted(retry=False))

    def look(self, folders: Iterable[Folder], now: float) -> None:
        for folder in folders:
            key = (folder.project.root, folder.name)
            if not _is_due(folder, now):
                self._our_turn.pop(key, None)
            elif self._our_turn.setdefault(key, now + GRACE_SECONDS) <= now:
                del self._our_turn[key]
                try:
                    self._see_to(folder, now)
                except lock.Busy:
                    continue
                except Exception as error:  # one task's trouble must not stop the others
                    _log(folder, bugs.describe(error))
                    self._our_turn[key] = now + 5 * SOONEST_SECONDS
