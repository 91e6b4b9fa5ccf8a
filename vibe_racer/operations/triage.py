"""What a drive can do for a task without Prefect: repair its worktree, or take back a refused tick."""

from contextlib import suppress
from pathlib import Path

from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.tasks import discovery, link, lock, status
from vibe_racer.tasks.status import TaskStatus
from vibe_racer.tasks.task import Broken, Task
lazy from vibe_racer.git import worktrees
lazy from vibe_racer.workspace import lifecycle  # GitPython is slow to import


def take_back(rest: TaskStatus) -> None:
    if rest.refused:
        rest.refused.set_ticks(rest.refused.markers, False)


def relink(task: Task | Broken) -> None:
    if isinstance(task, Task) and task.place == "worktree":
        with suppress(OSError, Problem):  # the file can still be opened in the worktree
            link.restore(task)


def _needs_a_home(task: Task) -> bool:
    """A folder that is tracked in the checkout stays there until its task can move."""
    if task.is_over or task.held_in or task.place == "worktree":
        return False
    return task.place == "branch" or not peek.is_tracked(task.project.top, task.plan_dir)


def assess(task: Task | Broken) -> tuple[Task | Broken, TaskStatus]:
    """The task, in a worktree if it needs one, and what it waits for."""
    if isinstance(task, Task) and _needs_a_home(task):
        try:
            with lock.hold(task):
                task = lifecycle.ensure(task)
        except lock.Busy:
            task = discovery.by_name(task.project, task.name)
        except Problem as problem:
            task = Broken(task.project, task.name, str(problem))
    relink(task)
    take_back(rest := status.of(task))
    return task, rest


def open_worktree(task: Task) -> Path:
    """The task's worktree, with all of its files written."""
    if task.place != "worktree" and task.is_over:
        raise Problem(f"Task {task.number} is {task.state.stage}, and has no worktree any more.")
    if task.place != "worktree" or not worktrees.is_populated(task.worktree):
        with lock.hold(task):
            lifecycle.ensure(task)
    return task.worktree
