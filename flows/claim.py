"""A task's one flow run: finding it, taking it for this process, and closing it."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Completed, Crashed, Pending

from vibe_racer.flows import deployments
from vibe_racer.flows.client import client
from vibe_racer.flows.server import local
from vibe_racer.tasks.lock import Busy
from vibe_racer.tasks.records import FlowRunId
from vibe_racer.tasks.task import Task

_MINE = "Claimed by vibe-racer drive."
_WORKER_START_SECONDS = 30


def _existing(task: Task) -> FlowRun | None:
    if known := task.records.load(FlowRunId):
        with client() as api, suppress(ObjectNotFound):
            return api.read_flow_run(UUID(known.id))
    return None


def _tags(task: Task) -> list[str]:
    return [f"project:{task.project.root.name}", f"circuit:{task.state.choice.name}"]


def _parameters(task: Task) -> dict[str, Any]:
    return {"project": str(task.project.root), "task": task.name}


def _create(task: Task) -> FlowRun:
    deployments.announce(task.project.root)
    with client() as api:
        flow_run = api.create_flow_run_from_deployment(
            deployments.race_id(),
            parameters=_parameters(task),
            name=task.name,
            tags=_tags(task),
            state=Pending(message=_MINE),
            work_queue_name=local.machine(),
            idempotency_key=f"{local.machine()}/{task.project.key}/{task.name[:60]}/{task.state.identity.created}",
        )
    task.records.save(FlowRunId(str(flow_run.id)))
    return flow_run


def _close_dead_laps(flow_run: UUID) -> None:
    with client() as api:
        of_run = FlowRunFilter.model_validate({"id": {"any_": [flow_run]}})
        running = TaskRunFilter.model_validate({"state": {"type": {"any_": ["RUNNING", "PENDING"]}}})
        for lap in api.read_task_runs(flow_run_filter=of_run, task_run_filter=running):
            api.set_task_run_state(lap.id, Crashed(message="Its process died."), force=True)


def claim(task: Task) -> tuple[FlowRun, bool]:
    """The run, taken for this process, and whether someone had resumed it.

    The caller holds the task's lock, so no other process is running it, whatever Prefect believes.

    The run goes straight to Pending. A resume would pass through Scheduled, where a worker could snatch it.
    """
    flow_run = _existing(task) or _create(task)
    state = flow_run.state
    assert state is not None
    if state.is_pending() and state.message == _MINE:
        return flow_run, False
    if state.is_pending() and (datetime.now(UTC) - state.timestamp).total_seconds() < _WORKER_START_SECONDS:
        raise Busy(f"A worker has just taken it. Follow it: vibe-racer log {task.number} --follow")
    with client() as api:
        if state.is_running():
            api.set_flow_run_state(flow_run.id, Crashed(message="Its process died."), force=True)
            _close_dead_laps(flow_run.id)
        flow_run.state = api.set_flow_run_state(flow_run.id, Pending(message=_MINE), force=True).state
    refresh(flow_run, task)
    return flow_run, state.is_scheduled()


def refresh(flow_run: FlowRun, task: Task) -> None:
    """The project may have moved, or the circuit been picked."""
    parameters = flow_run.parameters | _parameters(task)
    if parameters != flow_run.parameters or not set(_tags(task)) <= set(flow_run.tags):
        flow_run.parameters = parameters
        flow_run.tags = [
            tag for tag in flow_run.tags if not tag.startswith(("project:", "circuit:"))
        ] + _tags(task)
        with client() as api:
            api.update_flow_run(flow_run.id, parameters=parameters, tags=flow_run.tags)


def close(task: Task) -> None:
    """For a task that ended outside its flow."""
    final: State[Any] = (
        Completed(message=task.state.review.verdict)
        if task.state.stage == "done"
        else Cancelled(message="Dropped.")
    )
    if flow_run := _existing(task):
        with client() as api:
            api.set_flow_run_state(flow_run.id, final, force=True)
