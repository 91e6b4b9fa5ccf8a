"""Putting a proven task on its base, in one commit. The base moves whole or not at all."""

from vibe_racer.circuits import verdicts
from vibe_racer.engine.delivery import Courier
from vibe_racer.errors import Problem
from vibe_racer.git import history, merging, peek, trees
from vibe_racer.git.merging import BaseMoved
from vibe_racer.git.repo import Repo
from vibe_racer.tasks import landings, link, readiness
from vibe_racer.tasks.landings import Landing
from vibe_racer.tasks.state import ALREADY
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line
from vibe_racer.workspace import lifecycle
from vibe_racer.workspace.worktree import Worktree


def base_tip(task: Task) -> str:
    """Raises if the task's base is nothing that a commit can be added to."""
    base = landings.base_of(task)
    if base.startswith(peek.BRANCH_PREFIX):
        raise Problem(f"It was started on {base}. Land that task first.")
    if tip := peek.commit_of(task.project.top, f"refs/heads/{base}"):
        return tip
    raise Problem(f"Its base, {base}, is not a local branch. Make one of that name, or use `vibe-racer pr`.")


def _require_proven_on(task: Task, base: str, tip: str) -> None:
    top = task.project.top
    start = task.state.base.commit or tip
    if not peek.is_ancestor(top, tip, task.branch):
        raise BaseMoved(f"{base} has moved.")
    if start != tip:
        raise Problem(
            f"It builds on commits that {base} lacks, up to {start[:12]}, which are not its to land. "
            f"Bring {base} up to date first."
        )
    if reason := readiness.why_unproven(task):
        raise Problem(reason)


def _require_what_was_asked_for(worktree: Worktree, base: str) -> None:
    task = worktree.task
    since = task.state.delivery.asked_at or "HEAD"
    by_hand = history.made_by_hand(worktree.repo, since, lifecycle.OPERATOR_EDITS)
    edited = history.paths_changed_by(worktree.repo, by_hand)
    if late := sorted(path for path in edited if not path.startswith(f"{task.plan_dir}/")):
        raise Problem(
            f"You changed {one_line(', '.join(late))} after you asked for that. It is on the branch."
        )
    verdict = task.state.review.verdict
    if task.state.delivery.landing == "queued" and verdicts.first_word(verdict) != "merge-ready":
        raise Problem(f"On {base} it is {verdict}. To land it all the same, name it.")


def _move_base(task: Task, base: str, tip: str, commit: str) -> None:
    project = task.project
    if task.state.delivery.with_plans:
        link.remove(task)  # the real folder takes its place
    try:
        merging.advance(Repo(project.top), project.common_dir, base, tip, commit)
    finally:
        link.restore(task)


def land(task: Task, courier: Courier) -> str:
    """Returns the base's commit that holds the work. Raises `BaseMoved` if the proof is outdated."""
    wish = task.state.delivery
    base = landings.base_of(task)
    tip = base_tip(task)
    repo = courier.worktree.repo
    work = repo.head
    _require_proven_on(task, base, tip)
    tree = courier.tree(work, with_plans=wish.with_plans)
    if tree == trees.tree_of(repo, tip):
        landings.note(task, Landing(base, tip, work))
        return ALREADY
    _require_what_was_asked_for(courier.worktree, base)
    commit = courier.commit(tree, [tip], wish.message or courier.message(work))
    landings.note(task, Landing(base, commit, work))
    _move_base(task, base, tip, commit)
    return commit
