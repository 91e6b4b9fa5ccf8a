"""The flow of one task. It is a loop over `state.yml`, so resume, retry and a lost database recover alike."""

from contextlib import ExitStack, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from uuid import UUID

import prefect
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.exceptions import TerminationSignal
from prefect.states import Cancelled, Completed, Crashed, Failed, Running

from vibe_racer import bugs, secrets
from vibe_racer.errors import Halt, Problem, Stopped
from vibe_racer.flows import controls, form, notify
from vibe_racer.flows.client import client
from vibe_racer.flows.page import Page
from vibe_racer.flows.server.local import ServerGone
from vibe_racer.flows.slots import Slots
from vibe_racer.flows.task_run import TaskRun
from vibe_racer.operations import triage
from vibe_racer.operations.holding import Seams
from vibe_racer.sessions.budget import RunLimits
from vibe_racer.tasks import discovery, lock, status
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.records import Halted, StopRequest
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.tasks.task import Task
from vibe_racer.workspace import lifecycle

CLAIMED: ContextVar[TaskRun | None] = ContextVar("claimed", default=None)
"""Set where a terminal or a sweep runs the flow, holding the task already. A worker's run has none."""
_NEWS = {"over": "has finished", "error": "has failed"}


def _note_cancel(task: Task) -> State[Any]:
    """So that no sweep starts it again unasked."""
    task.records.save(Halted("Cancelled. The work is kept", cancelled=True))
    return Cancelled(message="Cancelled. The work is kept: Retry goes on with it.")


def _drive(
    run: TaskRun, flow_run: UUID, log: TaskLog, max_sessions: int | None, max_usd: float | None
) -> State[Any] | None:
    """Build the engine and let it run. Returns the run's final state if something cut it short."""
    task = run.task
    stop = StopSignal(task, run.stop)
    try:
        slots = Slots(log, stop)
        limits = RunLimits(run.drive_pool, max_usd, max_sessions, slots.slot)
        engine = Seams(log.reporter).engine(task, run.hold, stop, limits)
        with controls.watching(task, flow_run, slots):
            engine.drive(after_crash=run.hold.after_crash, retry=run.retry)
    except TerminationSignal:  # how a worker passes on a Cancel
        if controls.is_cancelled(flow_run):
            _note_cancel(task)
        raise
    except Stopped:
        if task.records.has(StopRequest):
            return _note_cancel(task)
        return Crashed(message="Interrupted. The work is kept, and the next drive goes on with it.")
    except ServerGone:
        raise
    except Exception as error:
        message = secrets.mask(bugs.describe(error))
        log.say("error", message)
        with suppress(Halt):
            task.records.save(Halted(message))
            notify.send(task, log, "is stuck", message)
        return Failed(message=message)
    return None


def _race(run: TaskRun, flow_run: UUID, max_sessions: int | None, max_usd: float | None) -> State[Any]:
    task = run.task
    page = Page(task, flow_run, run.listener)
    log = TaskLog(task, page)
    in_a_hurry = True
    try:
        refusal = form.apply_answer(task, log, flow_run) if run.was_resumed else ""
        cut_short = _drive(run, flow_run, log, max_sessions, max_usd)
        in_a_hurry = run.stop.is_set()
        if cut_short:
            return cut_short
        rest = status.at_rest(task)
        log.say("rest", rest.headline)
        log.show("next step", "\n\n".join([rest.headline, *rest.notes]))
        triage.take_back(rest)
    finally:
        page.close(in_a_hurry=in_a_hurry)
    notify.send(task, log, _NEWS.get(rest.kind, "needs you"), rest.headline)
    if task.state.stage == "done":
        return Completed(message=rest.reason)
    if task.state.stage == "dropped":
        return Cancelled(message="Dropped.")
    if rest.kind == "error":
        return Failed(message=rest.reason)
    form.suspend(task, flow_run, rest, refusal)


def _take(project: str, name: str, flow_run: UUID, stack: ExitStack) -> TaskRun:
    """In a worker. Only Resume and Retry bring a run here, so a task in error is to be retried."""
    if not Path(project).is_absolute():
        raise Problem(f"`project` must be an absolute path, not '{project}'.")
    found = discovery.by_name(projects.find(Path(project)), name)
    was_busy = lock.is_live(found)
    hold = stack.enter_context(lock.hold(found, seconds=-1))
    if was_busy:  # a Retry from a stale tab: whoever had the task has moved it, and this run too
        with client() as api:
            api.set_flow_run_state(flow_run, Running(), force=True)
    task = lifecycle.ensure(discovery.by_name(found.project, name))
    return TaskRun(task, hold, retry=not was_busy)


@prefect.flow(name="race", flow_run_name="{task}", persist_result=False)
def race(
    project: str, task: str, max_sessions: int | None = None, max_usd: float | None = None
) -> State[Any]:
    """Moves one task until it needs a person, and suspends there.

    Args:
        project: The project's absolute path.
        task: The task's folder, such as 0001_add-search.
        max_sessions: Overrides the backstop on the execution lap's sessions.
        max_usd: Overrides `limits.task_usd`.
    """
    context = FlowRunContext.get()
    assert context and context.flow_run
    flow_run = context.flow_run.id
    with ExitStack() as stack:
        try:
            if min(max_sessions or 0, max_usd or 0) < 0:
                raise Problem("`max_sessions` and `max_usd` cannot be negative.")
            run = CLAIMED.get() or _take(project, task, flow_run, stack)
        except Problem as problem:
            return Failed(message=str(problem))
        return _race(run, flow_run, max_sessions, max_usd)
