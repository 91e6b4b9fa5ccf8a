"""Asking for a task to be put on its base. The next drive syncs it, proves it and lands it."""

from vibe_racer import secrets
from vibe_racer.circuits import verdicts
from vibe_racer.engine import landing
from vibe_racer.engine.loop import Engine
from vibe_racer.errors import Problem
from vibe_racer.git import merging
from vibe_racer.operations import overview, sync
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.tasks import delivering, landings, readiness, transitions
from vibe_racer.tasks.landings import Landing
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.task import Task


def obstacle(task: Task) -> str | None:
    """Why it cannot be asked to land, from its state alone."""
    if reason := sync.obstacle(task):
        return reason
    if not readiness.is_finished(task):
        return (
            f"Task {task.number} is at {task.state.stage}. A task lands when done, or at its checklist. "
            f"`vibe-racer show {task.number}` says what it waits for."
        )
    return None


def _check(task: Task) -> None:
    if reason := obstacle(task):
        raise Problem(reason)
    merging.require_possible()
    try:
        landing.base_tip(task)
    except Problem as problem:
        raise Problem(f"Task {task.number} cannot land. {problem}") from None


def land_held(
    engine: Engine, *, with_plans: bool = False, message: str | None = None, is_queued: bool = False
) -> None:
    """For a flow that holds the task. One that is queued lands only if it is still merge-ready."""
    _check(engine.task)
    for _, kind in secrets.find(message or ""):
        raise Problem(f"The message holds a secret ({kind}). Take it out.")
    engine.task.apply(delivering.landing_requested, "queued" if is_queued else "named", with_plans, message)
    engine.task.save()


def land(
    found: Task,
    seams: Seams,
    *,
    with_plans: bool = False,
    message: str | None = None,
    is_queued: bool = False,
) -> Task:
    """Afterwards the task is ready to be driven."""
    with holding(found, seams, _check) as engine:
        land_held(engine, with_plans=with_plans, message=message, is_queued=is_queued)
        return engine.task


def queue(project: Project) -> tuple[list[Task], list[Task]]:
    """The tasks to land, oldest first; and the finished ones that land only when they are named."""
    queued = []
    passed_over = []
    for row in overview.board(project):
        task = row.task
        if not isinstance(task, Task):
            continue
        is_for_github = row.pull is not None and row.pull.state == "open"
        is_waiting = task.state.stage == "done" and row.group != "finished" and not is_for_github
        is_ready = verdicts.first_word(task.state.review.verdict) == "merge-ready"
        if task.state.delivery.landing or (is_waiting and is_ready):
            queued.append(task)
        elif is_waiting:
            passed_over.append(task)
    return queued, passed_over


def mark_landed(found: Task, commit: str, seams: Seams, work: str | None = None) -> Task:
    """A pull request was merged as `commit`, with the code of the task's commit `work`. The task ends."""
    with holding(found, seams) as engine:
        task = engine.task
        base = landings.base_of(task).removeprefix("origin/")
        landings.note(task, Landing(base, commit, work or engine.worktree.repo.head, is_remote=True))
        task.note(f"its pull request was merged as {commit[:12]}")
        if readiness.is_finished(task) and landings.of_all_work(task):
            task.apply(delivering.landed, commit)
            task.apply(transitions.moved, "done")
        engine.committer.conclude({}, "landed")
        return task
