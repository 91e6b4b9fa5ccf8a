"""Removing a task's worktree and branch, once the base holds all of its work."""

from dataclasses import dataclass
from pathlib import Path

from vibe_racer.errors import Problem
from vibe_racer.git import files as git_files
from vibe_racer.git import history, peek
from vibe_racer.git.repo import Repo
from vibe_racer.tasks import inbox, landings, lock, state_file, status
from vibe_racer.tasks.task import Task
from vibe_racer.workspace import lifecycle, removal
from vibe_racer.workspace.base import open_repo


@dataclass(frozen=True)
class Cleaned:
    kept: Path | None
    """Where the files were put by that exist nowhere else."""


def _is_merged(task: Task) -> bool:
    """Raises for a finished task whose branch has gone on since it was merged."""
    project = task.project
    base = task.base_branch
    bases = peek.with_upstream(project.top, base)
    if any(history.is_merged(Repo(project.top), task.branch, commit, task.plan_dir) for commit in bases):
        return True
    states = peek.read_blobs(project.top, [f"{commit}:{task.plan_dir}/{state_file.FILE}" for commit in bases])
    if any(states) and not landings.last(task) and status.is_built(task.state):
        raise Problem(f"{task.branch} has commits that {base} lacks. Merge it again.")
    return False


def _has_landed(task: Task) -> bool:
    """A race that landed at its checklist is kept until that is ticked."""
    if task.state.stage != "done" or not landings.last(task):
        return False
    if not landings.of_all_work(task):
        raise Problem(f"it has had more code since it landed. Land that too: vibe-racer land {task.number}")
    return True


def clean(found: Task) -> Cleaned | None:
    """None for a task that is not merged yet, or has more to come. Raises at any other obstacle."""
    has_landed = _has_landed(found)
    if not (has_landed or _is_merged(found)) or found.state.stage == "need_operator":
        return None
    if found.held_in:
        raise Problem(f"its branch is checked out in {found.held_in}.")
    with lock.hold(found):
        if inbox.waiting(found) or found.state.delivery.landing:
            raise Problem("a note or a landing is waiting for it. Drive it first.")
        if found.worktree.exists() or has_landed:
            task = lifecycle.ensure(found)
            if changes := "\n".join(git_files.status(open_repo(task, task.worktree))):
                raise Problem(f"{task.worktree} has changes that are not committed:\n{changes[:1000]}")
        if has_landed:
            removal.archive(found)
        return Cleaned(removal.remove_with_branch(found))
