"""Asking for the base, or another commit, to be merged into a task. The next drive does it."""

from vibe_racer.errors import Problem
from vibe_racer.git import merging
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.tasks import delivering, readiness
from vibe_racer.tasks.task import Task
from vibe_racer.workspace import syncing


def obstacle(task: Task) -> str | None:
    if task.state.stage == "dropped":
        return f"Task {task.number} was dropped."
    if task.state.stage == "done" and task.place in ("archive", "checkout"):
        return f"Task {task.number} has been merged and cleaned."
    if task.state.base.after:
        return f"Task {task.number} has not started. It will, from its base as that is then."
    return None


def _check(task: Task) -> None:
    if reason := obstacle(task):
        raise Problem(reason)
    merging.require_possible()


def sync(found: Task, seams: Seams, source: str | None = None) -> Task:
    """Afterwards the task is ready to be driven, unless there is nothing to merge or to check."""
    source = source or syncing.BASE
    with holding(found, seams, _check) as engine:
        task = engine.task
        is_outdated = readiness.why_unproven(task) or engine.worktree.uncommitted_code()
        if syncing.lacks(task, source) or (readiness.is_finished(task) and is_outdated):
            task.apply(delivering.sync_requested, source)
            task.save()
        return task
