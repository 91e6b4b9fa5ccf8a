"""A process of the worker's, which carries out one scheduled run."""

import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from filelock import FileLock, Timeout
from prefect.client.schemas.objects import FlowRun, State
from prefect.client.schemas.responses import SetStateStatus
from prefect.exceptions import Abort, Pause
from prefect.flow_engine import run_flow
from prefect.states import Cancelled, Completed, Crashed, Failed, Pending

from vibe_racer import bugs, secrets
from vibe_racer.errors import Problem
from vibe_racer.flows import driver, handover, holds, race, runs, sweep, tidying
from vibe_racer.flows.client import client, context
from vibe_racer.flows.records import Wanted
from vibe_racer.flows.server.local import ServerGone
from vibe_racer.home import private_folder
from vibe_racer.tasks import discovery, lock, status
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.records import FlowRunId
from vibe_racer.tasks.task import Task

_LIMITS = ("max_sessions", "max_usd")
_START_SECONDS = 2


def _marks() -> Path:
    """A file for each run that has a process here, locked by that process."""
    return private_folder("server", "running")


def _on_termination(stop: Callable[[], None]) -> None:
    for code in (signal.SIGINT, signal.SIGTERM):
        signal.signal(code, lambda *_: stop())


def _task_of(run: FlowRun) -> Task:
    root = Path(run.parameters.get("project", ""))
    if not root.is_absolute():
        raise Problem(f"`project` must be an absolute path, not '{root}'.")
    if any((run.parameters.get(name) or 0) < 0 for name in _LIMITS):
        raise Problem("`max_sessions` and `max_usd` cannot be negative.")
    return discovery.by_name(projects.find(root), run.parameters.get("task", ""))


def _is_put_away(task: Task) -> bool:
    """A drive would build its worktree again."""
    return task.place != "worktree" and status.of(task).kind == "over"


def _pass_on(copy: FlowRun, task: Task) -> str:
    """A task has one run. A copy of it gives that one its limits, and has it go on. Returns the effect."""
    if _is_put_away(task):
        return "It has nothing left to do"
    with runs.exclusively(task):
        if lock.is_live(task):
            return "It is running already"
        own = runs.of(task) or runs.create(task)
        limits = {name: copy.parameters.get(name) for name in _LIMITS}
        with client() as api:
            api.update_flow_run(own.id, parameters=own.parameters | limits)
        task.records.save(Wanted(retry=True))
    handover.align()
    return "It was told to go on"


def _race(run: FlowRun) -> None:
    task = _task_of(run)
    if task.records.load(FlowRunId) != FlowRunId(str(run.id)):
        effect = _pass_on(run, task)
        message = (
            f"Task {task.number} has one run, named {task.name}. {effect}, and this copy will be deleted."
        )
        runs.force(run.id, Completed(name=tidying.COPY, message=message))
        return
    if _is_put_away(task):
        runs.force(run.id, Pending())  # from which the worker puts it back as it was
        return
    one = driver.Driver(task.project.root, lambda event: None)
    _on_termination(one.stop)
    one.start(task)
    one.join()
    # A task that somebody held is tried again. Whatever else kept it from starting would do so again.
    error = one.errors.get(task.name)
    if error and not isinstance(error, lock.Busy):
        raise error


def _sweep(run: FlowRun) -> None:
    def execute() -> None:
        with suppress(Pause, Abort, ServerGone), client(), context():
            run_flow(sweep.drive, flow_run=run, return_type="state")

    pending: State[Any] = Pending()
    with client() as api:  # unforced: another machine may be taking it, or its schedule allow only one
        claimed = api.set_flow_run_state(run.id, pending)
    if claimed.status != SetStateStatus.ACCEPT:
        return
    run.state = claimed.state
    _on_termination(sweep.INTERRUPTED.set)
    # On the main thread Prefect would take the signal for itself, and report a crash.
    thread = threading.Thread(target=execute)
    thread.start()
    thread.join()
    _close_if_abandoned(run.id)  # only here: a sweep that another machine claimed is that one's to end


def _carry_out(run: FlowRun) -> None:
    with client() as api:
        flow = api.read_flow(run.flow_id).name
    if flow == sweep.drive.name:
        _sweep(run)
    elif flow == race.race.name:
        _race(run)
    else:
        raise Problem(f"This worker runs only vibe-racer's own flows, and '{flow}' is not one.")


def _close_if_abandoned(run_id: UUID) -> None:
    """A sweep's. The run of a task is brought in line with its files."""
    run = runs.read(run_id)
    if run is None or "task" in run.parameters:
        return
    state = runs.state_of(run)
    if state.is_final() or state.is_scheduled():
        return
    if holds.order_in(state):
        runs.force(run_id, Cancelled(message="Cancelled."))
    else:
        runs.force(run_id, Crashed(message="Its process died. The next sweep goes on with its tasks."))


def close_abandoned() -> None:
    """For the worker: end the runs whose process has died."""
    for mark in _marks().iterdir():
        with suppress(Timeout, FileNotFoundError):
            if time.time() > mark.stat().st_mtime + _START_SECONDS:
                with FileLock(mark, blocking=False):
                    _close_if_abandoned(UUID(mark.name))
                    mark.unlink()


def main(run_id: str) -> None:
    """A run that cannot be started for want of the server stays scheduled, and is tried again."""
    mark = _marks() / run_id
    with suppress(Timeout, ServerGone), FileLock(mark, blocking=False):
        run = runs.read(UUID(run_id))
        try:
            if run and runs.state_of(run).is_scheduled():
                _carry_out(run)
        except ServerGone:
            raise
        except Exception as error:
            runs.force(UUID(run_id), Failed(message=secrets.mask(bugs.describe(error))))
        mark.unlink(missing_ok=True)
    driver.flush(5)
