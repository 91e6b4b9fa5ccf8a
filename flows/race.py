"""The flow of one task. It is a loop over `state.yml`, so resume, retry and a lost database recover alike."""

from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import prefect
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.exceptions import Pause
from prefect.states import Failed

from vibe_racer import bugs, secrets
from vibe_racer.errors import Halt, Stopped
from vibe_racer.flows import controls, mirror, notify, replies, runs
from vibe_racer.flows.page import Page
from vibe_racer.flows.server.local import ServerGone
from vibe_racer.flows.slots import Slots
from vibe_racer.flows.task_run import TaskRun
from vibe_racer.operations import triage
from vibe_racer.operations.holding import Seams
from vibe_racer.sessions.budget import RunLimits
from vibe_racer.tasks import status
from vibe_racer.tasks.records import Halted
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.stopping import StopSignal

CLAIMED: ContextVar[TaskRun | None] = ContextVar("claimed", default=None)
"""Set by the terminal, sweep or worker that runs the flow, and holds the task already."""
_NEWS = {"over": "has finished", "error": "has failed"}


def _drive(
    run: TaskRun, flow_run: FlowRun, log: TaskLog, max_sessions: int | None, max_usd: float | None
) -> bool:
    """Build the engine and let it run. Returns whether the task came to rest, and was not cut short."""
    task = run.task
    stop = StopSignal(task, run.stop)
    try:
        slots = Slots(log, stop)
        limits = RunLimits(run.drive_pool, max_usd, max_sessions, slots.slot)
        engine = Seams(log.reporter).engine(task, run.hold, stop, limits)
        with controls.watching(task, flow_run, slots):
            reply = replies.collect(task, flow_run.id) if run.was_resumed else {}
            if reply:
                engine.recover(after_crash=run.hold.after_crash)
            if not reply or replies.act_on(reply, engine):
                engine.drive(after_crash=run.hold.after_crash, retry=run.retry)
    except Stopped, Pause:  # Prefect raises a Pause from the UI itself, at the edge of a lap
        return False
    except ServerGone:
        raise
    except Exception as error:
        message = secrets.mask(bugs.describe(error))
        log.say("error", message)
        with suppress(Halt):
            task.records.save(Halted(message))
            notify.send(task, log, "is stuck", message)
        return False
    return True


def _race(run: TaskRun, flow_run: FlowRun, max_sessions: int | None, max_usd: float | None) -> State[Any]:
    task = run.task
    page = Page(task, flow_run.id, run.listener)
    log = TaskLog(task, page)
    try:
        has_come_to_rest = _drive(run, flow_run, log, max_sessions, max_usd)
    finally:
        page.close(in_a_hurry=run.stop.is_set())
    rest = status.at_rest(task)
    if has_come_to_rest:
        log.say("rest", rest.headline)
        if rest.refused:
            replies.give_notice(task, " ".join(["The tick was refused.", *rest.notes]))
        triage.take_back(rest)
    state = mirror.at_the_end_of_a_drive(task, in_a_hurry=run.stop.is_set())
    if has_come_to_rest:
        notify.send(task, log, _NEWS.get(rest.kind, "needs you"), rest.headline)
    elif not state.is_failed():
        prefect.get_run_logger().info("%s", state.message)
    return state


@prefect.flow(name="race", persist_result=False)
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
    if not (run := CLAIMED.get()):
        return Failed(message="Only vibe-racer's own worker can run this: vibe-racer server start")
    runs.leave_flow(_race(run, context.flow_run, max_sessions, max_usd))
