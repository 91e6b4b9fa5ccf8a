"""Deleting the runs that say nothing any more, so that sweeps neither bury the tasks nor fill the disk."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from prefect.client.schemas.filters import FlowFilter, FlowRunFilter, WorkPoolFilter, WorkQueueFilter
from prefect.client.schemas.objects import TERMINAL_STATES, FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound

from vibe_racer.flows import deployments, runs, shelf
from vibe_racer.flows.client import client
from vibe_racer.flows.server import local

IDLE = "Nothing to do"
NOTHING_MOVED = "No task could move."
COPY = "Copy"
"""The name of the state in which a second run for a task ends."""
KEPT_FOR = timedelta(seconds=30)
SWEEPS_KEPT = 50


def _ended(flow: str, **state: object) -> list[FlowRun]:
    """This machine's, newest first."""
    of_flow = FlowFilter.model_validate({"name": {"any_": [flow]}})
    ended = FlowRunFilter.model_validate({"state": {"type": {"any_": list(TERMINAL_STATES)}, **state}})
    # A run's own `work_queue_name` is empty on the default queue.
    queues = WorkQueueFilter.model_validate({"name": {"any_": [local.machine(), "default"]}})
    with client() as api:
        return api.read_flow_runs(
            flow_filter=of_flow,
            flow_run_filter=ended,
            work_pool_filter=WorkPoolFilter.model_validate({"name": {"any_": [deployments.POOL]}}),
            work_queue_filter=queues,
            sort=FlowRunSort.EXPECTED_START_TIME_DESC,
        )


def _did_nothing(sweep: FlowRun) -> bool:
    """One that never started was cancelled, most often because the last was still running."""
    state = runs.state_of(sweep)
    return state.name == IDLE or state.message == NOTHING_MOVED or not sweep.run_count


def tidy() -> None:
    sweeps = _ended("drive")
    idle = [sweep for sweep in sweeps if _did_nothing(sweep)]
    surplus = [sweep for sweep in sweeps if not _did_nothing(sweep)][SWEEPS_KEPT:]
    copies = _ended("race", name={"any_": [COPY]})
    for run in [*idle, *surplus, *copies]:
        if runs.state_of(run).timestamp < datetime.now(UTC) - KEPT_FOR:
            shelf.clear(run.id)
            with client() as api, suppress(ObjectNotFound):
                api.delete_flow_run(run.id)
