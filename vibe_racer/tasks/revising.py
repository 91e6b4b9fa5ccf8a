"""Which lap answers a note from the operator, wherever the task is."""

from vibe_racer.circuits import verdicts
from vibe_racer.circuits.steps import GATE, DocumentsStep, MilestonesStep, PitStop, Step
from vibe_racer.tasks.inbox import Note
from vibe_racer.tasks.task import Task


def builder(task: Task) -> Step | None:
    """The lap that wrote the code, once the task is past it."""
    circuit = task.circuit
    stage = task.state.stage_on_track
    step = circuit.step(stage) if stage in circuit.names else GATE
    if not any(other.changes_code for other in circuit.earlier(step.name)):
        return None
    return circuit.step(verdicts.rework_stage(circuit, step)) if verdicts.can_build(circuit, step) else None


def _last_writer(task: Task, stage: str) -> Step | None:
    passed = task.circuit.track[: task.circuit.names.index(stage) + 1]
    return next((step for step in reversed(passed) if step.files or isinstance(step, MilestonesStep)), None)


def _author_at_stop(task: Task, stop: PitStop) -> Step | None:
    circuit = task.circuit
    if stop.expects == "review" and verdicts.can_build(circuit, stop):
        return builder(task)
    skippers = [step for step in circuit.of_kind(DocumentsStep) if step.shortcut == stop.name]
    if skippers and task.state.progress.trivial:
        return skippers[0]
    return next((step for step in reversed(circuit.earlier(stop.name)) if stop.file in step.files), None)


def author(task: Task) -> Step | None:
    """The lap to which the task goes back. None where a lap that is still to come can take the note."""
    state = task.state
    step = task.step
    if isinstance(step, PitStop):
        return _author_at_stop(task, step)
    if step is not None:
        return None if step.changes_code else builder(task)
    if state.stage == "done":
        return builder(task) or _last_writer(task, GATE.name)
    if state.position.pause_kind not in ("approval", "verdict", "expectations"):
        return None
    at_gate = builder(task) if state.stage_on_track == GATE.name else None
    return at_gate or _last_writer(task, state.stage_on_track)


def author_for(task: Task, notes: list[Note]) -> Step | None:
    """The same, for notes that are waiting. One that is about the code passes over a document's author."""
    if not notes:
        return None
    is_on_its_way = task.step is not None or task.state.stage == "done"
    if is_on_its_way and any(note.is_about_code for note in notes):
        return builder(task) or author(task)
    return author(task)
