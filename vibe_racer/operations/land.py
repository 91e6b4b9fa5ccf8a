"""Asking for a task to be put on its base. The next drive syncs it, proves it and lands it."""

from contextlib import suppress

from vibe_racer import secrets
from vibe_racer.engine import landing
from vibe_racer.engine.loop import Engine
from vibe_racer.errors import Problem
from vibe_racer.git import commits, merging
from vibe_racer.operations import overview, sync
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.tasks import delivering, discovery, landings, readiness, status, transitions
from vibe_racer.tasks.landings import Landing
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.records import Halted
from vibe_racer.tasks.state import LandingKind
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line
from vibe_racer.workspace import removal
from vibe_racer.workspace.worktree import Worktree


def obstacle(task: Task, rule: str = "A task lands when done, or at its checklist.") -> str | None:
    """Why it cannot be asked to land, from its state alone. `rule` is said of one that is unfinished."""
    if reason := sync.obstacle(task):
        return reason
    if not readiness.is_finished(task):
        return (
            f"Task {task.number} is at {task.state.stage}. {rule} "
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


def require_committed(worktree: Worktree) -> None:
    """What the operator left lying in the worktree must not slip into the base, or out to a remote."""
    commits.require_settled(worktree.repo, worktree.task.branch)
    if paths := worktree.uncommitted_code():
        number = worktree.task.number
        raise Problem(
            f"Task {number} has changes that are not committed: {one_line(', '.join(paths))}. Commit or "
            f"remove them in `vibe-racer shell {number}`, or take them in with `vibe-racer sync {number}`."
        )


def land_held(
    engine: Engine, *, with_plans: bool = False, message: str | None = None, is_queued: bool = False
) -> None:
    """For a flow that holds the task. One that is queued lands only if it is still merge-ready."""
    _check(engine.task)
    for _, kind in secrets.find(message or ""):
        raise Problem(f"The message holds a secret ({kind}). Take it out.")
    require_committed(engine.worktree)
    how: LandingKind = "queued" if is_queued else "named"
    engine.task.apply(delivering.landing_requested, how, engine.worktree.repo.head, with_plans, message)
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
    if found.place == "archive" and not landings.last(found):  # its landing was taken back after `clean`
        removal.unarchive(found)
        found = discovery.by_name(found.project, found.name)
    with holding(found, seams, _check) as engine:
        land_held(engine, with_plans=with_plans, message=message, is_queued=is_queued)
        return engine.task


def withdraw(found: Task, seams: Seams) -> None:
    """Call off a landing that was asked for. What has been merged for it stays."""
    if discovery.by_name(found.project, found.name).state.delivery.landing:
        with holding(found, seams) as engine:
            engine.task.apply(delivering.landing_withdrawn)
            engine.committer.conclude({}, "set aside" if engine.task.is_over else None)


def finish_dead_runs(project: Project, seams: Seams) -> None:
    """A run that was killed just after its task landed, or was set aside, is no longer in the queue."""
    for task in discovery.all_tasks(project):
        if not (isinstance(task, Task) and status.has_died(task)) or status.at_rest(task).kind == "ready":
            continue
        with suppress(Problem), holding(task, seams) as engine:  # the board goes on saying that it died
            engine.tidy_up()


def queue(project: Project) -> tuple[list[Task], list[Task]]:
    """The tasks to land, oldest first; and the finished ones that land only when they are named."""
    queued = []
    passed_over = []
    for row in overview.board(project):
        task = row.task
        if not isinstance(task, Task):
            continue
        is_for_github = row.pull is not None and row.pull.state == "open"
        is_waiting = readiness.is_finished(task) and not (row.has_landed or is_for_github)
        is_ready = row.verdict == "merge-ready" and task.state.stage == "done"
        halt = task.records.load(Halted)
        if halt and halt.cancelled:
            continue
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
