"""The flow of one task. It is a loop over `state.yml`, so resume, retry and a lost database recover alike."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from uuid import UUID

import prefect
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.exceptions import TerminationSignal
from prefect.states import Cancelled, Completed, Crashed, Failed, Running

from vibe_racer import bugs, secrets
from vibe_racer.errors import Halt, Problem, Stopped
from vibe_racer.flows import controls, form, notify, page
from vibe_racer.flows.client import client
from vibe_racer.flows.server import ServerGone
from vibe_racer.laps import engine
from vibe_racer.laps.run import Run
from vibe_racer.tasks import discovery, lock, standing, triage, workspace
from vibe_racer.tasks import project as projects

CLAIMED: ContextVar[Run | None] = ContextVar("claimed", default=None)
"""Set where a terminal or a sweep runs the flow, holding the task already. A worker's run has none."""


@prefect.task(name="lap", cache_policy=NO_CACHE, persist_result=False, task_run_name="{name}")
def lap(name: str, work: Callable[[], None]) -> None:
    work()


def _note_cancel(run: Run) -> State[Any]:
    """So that no sweep starts it again unasked."""
    run.task.keep("halt", message="Cancelled. The work is kept", cancelled=True)
    return Cancelled(message="Cancelled. The work is kept: Retry goes on with it.")


def _advance(run: Run, flow_run: UUID) -> State[Any] | None:
    """The run's final state if something cut it short."""
    run.as_task = lap
    try:
        with controls.attached(run, flow_run):
            engine.advance(run)
    except TerminationSignal:  # how a worker passes on a Cancel
        if controls.is_cancelled(flow_run):
            _note_cancel(run)
        raise
    except Stopped:
        if run.task.recall("stop"):
            return _note_cancel(run)
        return Crashed(message="Interrupted. The work is kept, and the next drive goes on with it.")
    except ServerGone:
        raise
    except Exception as error:
        run.halt = message = secrets.mask(bugs.describe(error))
        run.say("error", message)
        with suppress(Halt):
            run.task.keep("halt", message=message)
            notify.send(run, "is stuck", message)
        return Failed(message=message)
    return None


def _race(run: Run, flow_run: UUID, refusal: str) -> State[Any]:
    with page.attached(run, flow_run):
        if cut_short := _advance(run, flow_run):
            return cut_short
        state, rest = run.task.state, standing.at_rest(run.task)
        run.say("rest", rest.headline)
        run.show("next step", "\n\n".join([rest.headline, *rest.notes]))
        triage.take_back(rest)
    notify.send(
        run, {"over": "has finished", "error": "has failed"}.get(rest.kind, "needs you"), rest.headline
    )
    if rest.kind == "over":
        return Completed(message=rest.reason) if state.stage == "done" else Cancelled(message="Dropped.")
    if rest.kind == "error":
        return Failed(message=rest.reason)
    form.suspend(run, flow_run, rest, refusal)


def _take(project: str, name: str, flow_run: UUID, stack: ExitStack) -> Run:
    """In a worker. Only Resume and Retry bring a run here, so a task in error is to be retried."""
    if not Path(project).is_absolute():
        raise Problem(f"`project` must be an absolute path, not '{project}'.")
    found = projects.find(Path(project))
    was_busy = lock.is_live(task := discovery.by_name(found, name))
    hold = stack.enter_context(lock.hold(task, seconds=-1))
    if was_busy:  # a Retry from a stale tab: whoever had the task has moved it, and this run too
        with client() as api:
            api.set_flow_run_state(flow_run, Running(), force=True)
    workspace.ensure(task := discovery.by_name(found, name))
    return Run(task, hold, retry=not was_busy)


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
            claimed = CLAIMED.get()
            run = claimed or _take(project, task, flow_run, stack)
            refusal = form.apply_answer(run, flow_run) if run.was_resumed or not claimed else ""
        except Problem as problem:
            return Failed(message=str(problem))
        run.max_sessions, run.max_usd = max_sessions, max_usd
        return _race(run, flow_run, refusal)
