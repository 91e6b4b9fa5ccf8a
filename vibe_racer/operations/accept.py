"""Taking work that is not merge-ready as it is, or accepting the expectations that it changes."""

from vibe_racer.circuits.steps import GATE
from vibe_racer.engine.loop import Engine
from vibe_racer.errors import Problem
from vibe_racer.laps.outcomes import Advance
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.tasks import transitions
from vibe_racer.tasks.task import Task
from vibe_racer.text import plural


def applies(task: Task) -> bool:
    return task.state.position.pause_kind in ("verdict", "expectations")


def _check(task: Task) -> None:
    if not applies(task):
        raise Problem(
            f"--accept is for a task that paused on a verdict. Task {task.number} is at {task.state.stage}."
        )


def accept_held(engine: Engine) -> None:
    """For a flow that holds the task. Afterwards it is at the gate, ready to be driven."""
    task = engine.task
    _check(task)
    engine.require_sound_start()
    if task.state.position.pause_kind == "expectations":
        count = plural(len(task.state.evidence.expectations), "changed expectation")
        task.note(f"the operator accepted {count}")
        task.apply(transitions.expectations_accepted)
    else:
        task.apply(transitions.taken_as_it_is)
    engine.apply(Advance(to=GATE.name))


def accept(found: Task, seams: Seams) -> Task:
    """The task still passes the gate, so its final tree is checked and the result is on record."""
    with holding(found, seams, _check) as engine:
        accept_held(engine)
        engine.advance(while_at=GATE.name)
        return engine.task
