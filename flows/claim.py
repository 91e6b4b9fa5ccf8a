"""Taking a task's run for this process."""

from dataclasses import dataclass

from prefect.client.schemas.objects import FlowRun
from prefect.states import Pending

from vibe_racer.flows import holds, run_states, runs
from vibe_racer.flows.records import PausedUntil, Wanted
from vibe_racer.tasks.task import Task


@dataclass(frozen=True)
class Claim:
    run: FlowRun
    was_resumed: bool
    """Somebody pressed Resume or Retry, so a form may have been filled in."""


def claim(task: Task, *, is_asked_for: bool) -> Claim | None:
    """None if the task is on hold, and no person has asked for it since.

    The caller holds the task's lock, so no other process is running it, whatever Prefect believes.
    The run goes straight to Pending: a resume would pass through Scheduled, which calls the worker.
    """
    with runs.exclusively(task):
        run = runs.of(task) or runs.create(task)
        state = runs.state_of(run)
        if not (is_asked_for or state.is_scheduled()):
            if order := holds.order_in(state):  # the worker may not have seen it yet
                holds.place(task, order)
            if holds.is_on_hold(task):
                return None
        task.records.delete(Wanted)
        task.records.delete(PausedUntil)
        if state.is_running():
            runs.force(run.id, run_states.DIED.for_prefect("died"))
            runs.close_dead_laps(run.id)
        if not state.is_pending():
            run.state = runs.force(run.id, Pending())
        runs.refresh(run, task)
    return Claim(run, state.is_scheduled())
