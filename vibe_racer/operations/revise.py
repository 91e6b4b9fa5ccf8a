"""A note from the operator, at any time: it steers a lap, sends a document back, or reopens finished work."""

from contextlib import suppress

from vibe_racer.circuits.steps import PitStop
from vibe_racer.engine import revision
from vibe_racer.engine.loop import Engine
from vibe_racer.errors import Problem
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.tasks import delivering, inbox, lock, revising
from vibe_racer.tasks.task import Task
from vibe_racer.workspace import lifecycle

_FIX_THE_FINDINGS = "Fix what the QA report found."
_MAX_FEEDBACK = 200_000


def needs_feedback(task: Task) -> bool:
    """At the QA stop the report itself can serve."""
    return not (isinstance(task.step, PitStop) and task.step.expects == "review")


def obstacle(task: Task) -> str | None:
    if task.state.stage == "dropped" or (
        task.state.stage == "done" and task.place in ("archive", "checkout")
    ):
        ending = "dropped" if task.state.stage == "dropped" else "merged and cleaned"
        return f'Task {task.number} was {ending}. Start a new one: vibe-racer new "TITLE"'
    if task.state.stage == "done" and revising.author(task) is None:
        return f"The circuit of task {task.number} has no lap to send anything back to."
    return None


def _post(task: Task, feedback: str, *, code: bool) -> None:
    if reason := obstacle(task):
        raise Problem(reason)
    if len(feedback) > _MAX_FEEDBACK:
        raise Problem(f"The feedback has {len(feedback):,} characters, and the limit is {_MAX_FEEDBACK:,}.")
    if not feedback.strip() and needs_feedback(task):
        raise Problem("Say what should change.")
    lifecycle.require_free(task)
    inbox.post(task, feedback.strip() or _FIX_THE_FINDINGS, is_about_code=code)


def _take(engine: Engine, *, unattended: bool) -> None:
    engine.task.apply(delivering.attended, not unattended)
    if not revision.take_notes(engine.context, engine.committer):
        engine.task.save()


def revise_held(engine: Engine, feedback: str, *, code: bool = False) -> None:
    """For a flow that holds the task."""
    _post(engine.task, feedback, code=code)
    _take(engine, unattended=False)


def revise(found: Task, feedback: str, seams: Seams, *, code: bool = False, unattended: bool = False) -> Task:
    """A task at rest goes back, and is then ready to be driven. Any other has the note waiting for its lap.

    With `code`, a race at its checklist has its code changed, and not that list. With `unattended`, it does
    not wait for a tick at a QA report that would merge.
    """
    _post(found, feedback, code=code)
    if lock.is_live(found) or revising.author_for(found, inbox.waiting(found)) is None:
        return found
    with suppress(lock.Busy), holding(found, seams) as engine:  # whoever has taken it finds the note
        _take(engine, unattended=unattended)
        return engine.task
    return found
