"""Which branch a task is meant for, and whether that branch has its work."""

from dataclasses import dataclass

from vibe_racer.git import peek
from vibe_racer.tasks.names import FOLDER
from vibe_racer.tasks.store import Record
from vibe_racer.tasks.task import Folder, Task


@dataclass(frozen=True)
class Landing:
    base: str
    commit: str
    """The one on the base that holds the work."""
    work: str
    """The commit of the task's branch whose code that is."""
    is_remote: bool = False
    """A pull request was merged, which this repository may not have fetched."""


@dataclass(frozen=True)
class Landings(Record):
    """Each is noted before the base moves, so it counts only while the base has its commit."""

    FILE = "landings"
    entries: list[Landing]


def note(task: Folder, landing: Landing) -> None:
    earlier = task.records.load(Landings) or Landings([])
    task.records.save(Landings([*earlier.entries[-20:], landing]))


def _is_held(task: Folder, landing: Landing) -> bool:
    top = task.project.top
    if landing.is_remote:
        return True
    return any(peek.has_change_of(top, tip, landing.commit) for tip in peek.with_upstream(top, landing.base))


def last(task: Folder) -> Landing | None:
    """The newest that the base still has."""
    record = task.records.load(Landings) or Landings([])
    return next((landing for landing in reversed(record.entries) if _is_held(task, landing)), None)


def of_all_work(task: Folder) -> Landing | None:
    """The same, unless code has been committed to the task's branch since."""
    landing = last(task)
    project = task.project
    if landing and peek.code_differs(project.top, landing.work, task.branch, project.plans_in_repo):
        return None
    return landing


def base_of(task: Task) -> str:
    """A task that was started on another's branch follows that one, once it has landed."""
    base = task.base_branch
    name = base.removeprefix(peek.BRANCH_PREFIX)
    if name != base and FOLDER.fullmatch(name) and (landing := of_all_work(Folder(task.project, name))):
        return landing.base
    return base
