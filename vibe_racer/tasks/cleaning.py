"""Removing a task's worktree and branch, once the base holds all of its work."""

from vibe_racer.errors import Problem
from vibe_racer.git import peek, worktrees
from vibe_racer.git.repo import Repo
from vibe_racer.tasks import lock, workspace
from vibe_racer.tasks.task import Task


def clean(task: Task) -> bool:
    """False for a task that is simply not merged yet. Raises where something stands in the way."""
    project, checkout = task.project, Repo(task.project.top)
    base = task.state.base_branch or project.base_branch
    bases = peek.with_upstream(project.top, base)
    if not any(worktrees.is_merged(checkout, task.branch, ref) for ref in bases):
        was_merged = any(peek.read_blobs(project.top, [f"{ref}:{task.plan_dir}/state.yml" for ref in bases]))
        if was_merged and task.state.stage in ("fine_tuning", "need_decision", "done"):
            raise Problem(f"{task.branch} has commits that {base} lacks. Merge it again.")
        return False
    if task.state.stage == "need_operator":  # merged at a gate, with more to come
        return False
    if task.held_in:
        raise Problem(f"its branch is checked out in {task.held_in}.")
    with lock.hold(task):
        if task.worktree.exists():
            workspace.ensure(task)
            if dirty := workspace.repo(task).run("status", "--porcelain", "--untracked-files=normal"):
                raise Problem(f"{task.worktree} has changes that are not committed:\n{dirty[:1000]}")
        workspace.discard(task)
    return True
