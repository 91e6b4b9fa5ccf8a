"""Approving a pit stop or a pause, with the checks that a tick in its file gets."""

from vibe_racer.errors import Problem
from vibe_racer.operations import triage
from vibe_racer.tasks import stops
from vibe_racer.tasks.stops import Stop
from vibe_racer.tasks.task import Task


def _current_stop(task: Task) -> Stop:
    if stop := stops.current(task):
        return stop
    raise Problem(f"Task {task.number} is at {task.state.stage}, which is not a pit stop.")


def tick_marker(task: Task) -> Stop:
    """Raises, and ticks nothing, if the tick would be refused."""
    stop = _current_stop(task)
    faults = stop.faults
    if not (faults or stop.markers):
        faults = [stop.near_miss or ""]
    if faults:
        raise Problem("\n  ".join([f"Task {task.number} cannot advance yet:", *faults]))
    stop.set_ticks(stop.markers[-1:], True)
    return stop


def approve(found: Task) -> Stop:
    """It needs no lock: like an editor, it only ticks a box."""
    task, status = triage.assess(found)
    if not isinstance(task, Task) or status.kind in ("broken", "held", "running"):
        raise Problem(
            "\n  ".join([f"Task {found.number} cannot be ticked now: {status.reason}", *status.notes])
        )
    return tick_marker(task)
