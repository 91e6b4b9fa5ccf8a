"""A task's one flow run: finding it, making it, and changing its state without undoing anybody's click."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn
from uuid import UUID

from filelock import FileLock
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import ObjectNotFound, Pause
from prefect.states import Crashed, Pending, Running

from vibe_racer.flows import deployments
from vibe_racer.flows.client import client
from vibe_racer.flows.server import local
from vibe_racer.tasks.records import FlowRunId
from vibe_racer.tasks.task import Folder, Task


@contextmanager
def exclusively(task: Folder) -> Iterator[None]:
    """Among our own processes. It is not the task's lock, whose holder `pitwall` shows as running."""
    task.private.mkdir(parents=True, exist_ok=True)
    with FileLock(task.private / "run.lock", poll_interval=0.01):
        yield


def read(run_id: UUID) -> FlowRun | None:
    with client() as api, suppress(ObjectNotFound):
        return api.read_flow_run(run_id)
    return None


def of(task: Folder) -> FlowRun | None:
    known = task.records.load(FlowRunId)
    return read(UUID(known.id)) if known else None


def state_of(run: FlowRun) -> State[Any]:
    assert run.state is not None
    return run.state


def with_ids(ids: list[UUID] | list[str]) -> FlowRunFilter:
    return FlowRunFilter.model_validate({"id": {"any_": ids}})


def _tags(task: Task) -> list[str]:
    return [f"project:{task.project.root.name}", f"circuit:{task.state.choice.name}"]


def _parameters(task: Task) -> dict[str, Any]:
    return {"project": str(task.project.root), "task": task.name}


def create(task: Task) -> FlowRun:
    deployments.announce(task.project.root)
    with client() as api:
        run = api.create_flow_run_from_deployment(
            deployments.race_id(),
            parameters=_parameters(task),
            name=task.name,
            tags=_tags(task),
            state=Pending(),
            work_queue_name=local.machine(),
            idempotency_key=f"{local.machine()}/{task.project.key}/{task.name[:60]}/{task.state.identity.created}",
        )
    task.records.save(FlowRunId(str(run.id)))
    return run


def create_at_rest(task: Task) -> FlowRun:
    """For a task that is not about to be driven. The UI calls a run late until it has once been Running."""
    run = create(task)
    if run.start_time is None:
        run.state = force(run.id, Running())
    return run


def refresh(run: FlowRun, task: Task) -> None:
    """The project may have moved, or the circuit been picked."""
    parameters = run.parameters | _parameters(task)
    if parameters != run.parameters or not set(_tags(task)) <= set(run.tags):
        run.parameters = parameters
        run.tags = [tag for tag in run.tags if not tag.startswith(("project:", "circuit:"))] + _tags(task)
        with client() as api:
            api.update_flow_run(run.id, parameters=parameters, tags=run.tags)


def force(run_id: UUID, state: State[Any]) -> State[Any]:
    """Returns the state as the server has stored it. A run that has been deleted stays so."""
    with client() as api, suppress(ObjectNotFound):
        return api.set_flow_run_state(run_id, state, force=True).state or state
    return state


def replace_state(run: FlowRun, state: State[Any]) -> State[Any]:
    """Give the run a state, unless it has had another since it was read. Returns the state that stands.

    Prefect has no compare-and-swap for a forced state, so one that was overwritten is put back.
    """
    ours = force(run.id, state)
    with client() as api:
        history = sorted(api.read_flow_run_states(run.id), key=lambda entry: entry.timestamp)
    earlier = [entry for entry in history if entry.timestamp < ours.timestamp]
    if earlier and earlier[-1].id != state_of(run).id and history[-1].id == ours.id:
        return force(run.id, earlier[-1])
    return ours


def close_dead_laps(run_id: UUID) -> None:
    running = TaskRunFilter.model_validate({"state": {"type": {"any_": ["RUNNING", "PENDING"]}}})
    with client() as api:
        for lap in api.read_task_runs(flow_run_filter=with_ids([run_id]), task_run_filter=running):
            api.set_task_run_state(lap.id, Crashed(message="Its process died."), force=True)


def leave_flow(state: State[Any]) -> NoReturn:
    """End a flow whose state is set already. A state that it returned would be refused after a Cancel."""
    raise Pause(state=state)
