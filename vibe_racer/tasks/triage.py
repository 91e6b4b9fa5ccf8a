"""What a drive can do for a task without Prefect: repair its worktree, or take back a refused tick."""

from contextlib import suppress

from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.tasks import discovery, link, lock, standing
from vibe_racer.tasks.standing import Standing
from vibe_racer.tasks.task import Broken, Task


def take_back(rest: Standing) -> None:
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
    return task.place == "branch" or not peek.ask(
        task.project.top, "ls-files", "--", f":(literal){task.plan_dir}"
    )


def assess(task: Task | Broken) -> tuple[Task | Broken, Standing]:
    if isinstance(task, Task) and _needs_a_home(task):
        from vibe_racer.tasks import workspace  # GitPython is slow to import

        try:
            with lock.hold(task):
                workspace.ensure(task)
        except lock.Busy:
            task = discovery.by_name(task.project, task.name)
        except Problem as problem:
            task = Broken(task.project, task.name, str(problem))
    relink(task)
    take_back(rest := standing.of(task))
    return task, rest
