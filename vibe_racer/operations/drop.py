"""Abandoning a task. Its branch keeps its work, and what cannot be committed is put by."""

from pathlib import Path

from vibe_racer.errors import Problem
from vibe_racer.git import commits
from vibe_racer.laps.outcomes import Advance
from vibe_racer.operations import overview
from vibe_racer.operations.holding import Seams, held
from vibe_racer.tasks import delivering, lock, transitions
from vibe_racer.tasks.records import StopRequest
from vibe_racer.tasks.task import Task
from vibe_racer.workspace import leftovers, lifecycle, removal

_PATIENCE_SECONDS = 15


def _refuse_if_merged(task: Task) -> None:
    if task.state.stage == "done" and overview.row(task).has_landed:
        raise Problem(
            f"Task {task.number} is done, and merged. `vibe-racer clean` removes what is left of it."
        )


def drop(found: Task, seams: Seams) -> Path | None:
    """Returns where files were put by, if any were. A drop that was cut short can be run again."""
    _refuse_if_merged(found)
    lifecycle.require_free(found)
    if found.state.stage == "dropped" and found.place != "worktree":
        with lock.hold(found):
            return removal.remove(found)
    if lock.is_live(found):
        found.records.save(StopRequest(by="drop"))
    with held(found, seams, _PATIENCE_SECONDS) as (engine, hold):
        task = engine.task
        worktree = engine.worktree
        task.finish_transaction()
        _refuse_if_merged(task)
        commits.require_settled(worktree.repo, task.branch)
        engine.recover(
            after_crash=hold.after_crash, makes_commit=False
        )  # the commit below takes over one that is owed
        leftovers.sort_out(worktree, engine.log)
        worktree.stage_code()
        commits.require_no_secrets(worktree.repo)
        if task.state.stage != "dropped":
            task.note(f"dropped by the operator at {task.state.stage}")
            task.apply(transitions.judged, None)
            task.apply(delivering.delivery_over)
        engine.apply(Advance("dropped", to="dropped"))
        return removal.remove(task)
