"""A task's code changes, committed or not, without its folder. Reading them takes no lock."""

from dataclasses import replace

from vibe_racer.documents.masking import masked_patch
from vibe_racer.errors import Problem
from vibe_racer.git import patches, peek, worktrees
from vibe_racer.git.patches import FileDiff as FileDiff
from vibe_racer.git.repo import Repo, literal
from vibe_racer.tasks.task import Task
from vibe_racer.workspace.worktree import Worktree


def ends(task: Task) -> list[str]:
    """The code before the task, and with it."""
    project = task.project
    start = task.state.base.commit
    tip = peek.commit_of(project.top, task.branch) or peek.commit_of(project.top, peek.ARCHIVE + task.name)
    if not (start and tip):
        raise Problem(f"Task {task.number} has no branch, so its changes cannot be told from the others.")
    if task.place == "worktree" and worktrees.is_populated(task.worktree):
        scope = Worktree(task, tag="").scope()
        return [scope.without_the_task(), scope.tip]
    return [start, tip]


def _what(task: Task, between: list[str], only: str | None = None) -> list[str]:
    folders = peek.without_task_folders(task.project.plans_in_repo)
    return [*between, "--", literal(only) if only else ".", folders]


def by_file(
    task: Task,
    bytes_each: int = 400_000,
    bytes_in_all: int = 2_000_000,
    only: str | None = None,
    between: list[str] | None = None,
) -> list[FileDiff]:
    """Every changed file, or `only` that one. Patches are cut at the limits, and their secrets masked."""
    files = patches.by_file(
        Repo(task.project.top), _what(task, between or ends(task), only), bytes_each, bytes_in_all
    )
    return [replace(file, patch=masked_patch(file.patch)) for file in files]


def page(task: Task, options: list[str]) -> int:
    return patches.page(Repo(task.project.top), _what(task, ends(task)), options)
