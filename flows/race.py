"""The flow of one task. It is a loop over `state.yml`, so resume, retry and a lost database recover alike."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from uuid import UUID

import prefect
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.states import Cancelled, Completed, Crashed, Failed, Running

from vibe_racer import bugs, secrets
from vibe_racer.errors import Halt, Problem, Stopped
from vibe_racer.flows import address, form, notify, page, server
from vibe_racer.flows.client import client
from vibe_racer.flows.server import ServerGone
from vibe_racer.flows.slots import Slots
from vibe_racer.laps import engine
from vibe_racer.laps.run import Run
from vibe_racer.tasks import discovery, lock, standing, triage, workspace
from vibe_racer.tasks import project as projects

CLAIMED: ContextVar[Run | None] = ContextVar("claimed", default=None)
"""Set where a terminal or a sweep runs the flow, holding the task already. A worker's run has none."""


@prefect.task(name="lap", cache_policy=NO_CACHE, persist_result=False, task_run_name="{name}")
def lap(name: str, work: Callable[[], None]) -> None:
    work()


@contextmanager
def _controls(run: Run, flow_run: UUID) -> Iterator[threading.Event]:
    """Prefect does not stop a run in our own process, so watch for Cancel. Also keeps the slots alive."""
    slots, over, cancelled = Slots(run), threading.Event(), threading.Event()

    def watch() -> None:
        seconds = 0
        while not over.wait(1):
            with suppress(Exception), client() as api:
                if not (address.team() or server.api_daemon().process()):
                    server.wait(server.launch())
                state = api.read_flow_run(flow_run).state
                if state and (state.is_cancelling() or state.is_cancelled()):
                    cancelled.set()
                    run.stop.set()
            if (seconds := seconds + 1) % 15 == 0:
                slots.renew()

    run.slot, run.as_task = slots.slot, lap
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield cancelled
    finally:
        over.set()
        slots.release()


def _advance(run: Run, flow_run: UUID) -> State[Any] | None:
    """The run's final state if something cut it short."""
    with _controls(run, flow_run) as cancelled:
        try:
            engine.advance(run)
        except Stopped:
            if not (cancelled.is_set() or run.task.recall("stop")):
                return Crashed(message="Interrupted. The work is kept, and the next drive goes on with it.")
            run.task.keep("halt", message="Cancelled. The work is kept", cancelled=True)
            return Cancelled(message="Cancelled. The work is kept: Retry goes on with it.")
        except ServerGone:
            raise
        except Exception as error:
            message = secrets.mask(str(error) if isinstance(error, Problem) else bugs.describe(error))
            run.halt = message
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
