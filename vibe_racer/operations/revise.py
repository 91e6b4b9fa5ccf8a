"""Sending a document, or the work, back to the lap that made it."""

from vibe_racer.circuits import verdicts
from vibe_racer.circuits.steps import GATE, DocumentsStep, MilestonesStep, PitStop, Step
from vibe_racer.documents import markers
from vibe_racer.documents.scan import box_in
from vibe_racer.engine.loop import Engine
from vibe_racer.errors import Problem
from vibe_racer.laps.outcomes import Advance
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.tasks import transitions
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import OperatorLines

_FIX_THE_FINDINGS = "Fix what the QA report found."


def needs_feedback(task: Task) -> bool:
    """At the QA stop the report itself can serve."""
    return not (isinstance(task.step, PitStop) and task.step.expects == "review")


def _author_at_pause(task: Task) -> Step | None:
    circuit = task.circuit
    stage = task.state.stage_on_track
    if stage == GATE.name and verdicts.can_build(circuit, GATE):
        return circuit.step(verdicts.rework_stage(circuit, GATE))
    passed = circuit.track[: circuit.names.index(stage) + 1]
    return next((step for step in reversed(passed) if step.files or isinstance(step, MilestonesStep)), None)


def _author_at_stop(task: Task, stop: PitStop) -> Step | None:
    circuit = task.circuit
    if stop.expects == "review" and verdicts.can_build(circuit, stop):
        return circuit.step(verdicts.rework_stage(circuit, stop))
    skippers = [step for step in circuit.of_kind(DocumentsStep) if step.shortcut == stop.name]
    if skippers and task.state.progress.trivial:
        return skippers[0]
    return next((step for step in reversed(circuit.earlier(stop.name)) if stop.file in step.files), None)


def _author(task: Task) -> Step:
    """The lap that answers for what the operator is looking at."""
    author = None
    if task.state.position.pause_kind in ("approval", "verdict", "expectations"):
        author = _author_at_pause(task)
    elif isinstance(task.step, PitStop):
        author = _author_at_stop(task, task.step)
    if author is None:
        raise Problem(
            f"Task {task.number} is at {task.state.stage}, where there is no lap's document to send back."
        )
    return author


def _own_lines(engine: Engine, name: str) -> list[str]:
    """What the operator has written in a document since a lap's last commit."""
    committed = {line.strip() for line in engine.worktree.committed(name).splitlines()}
    lines = [line.strip() for line in engine.task.read(name).removeprefix("\ufeff").splitlines()]

    def is_marker(line: str) -> bool:
        box = box_in(line, 0)
        return box is not None and markers.is_marker(box)

    return [line for line in lines if line not in committed and not is_marker(line)]


def revise(found: Task, feedback: str, seams: Seams) -> Task:
    """Afterwards the task is ready to be driven."""
    feedback = feedback.strip() or _FIX_THE_FINDINGS
    with holding(found, seams, _author) as engine:
        task = engine.task
        author = _author(task)
        names = [*author.files, *(task.step.documents if task.step else [])]
        task.records.save(OperatorLines({name: _own_lines(engine, name) for name in names}))
        engine.committer.commit_edits(ticks_too=True)
        is_another_pass = task.state.position.pause_kind in ("verdict", "expectations")
        task.apply(transitions.next_pass if is_another_pass else transitions.restarted, author.name)
        task.apply(transitions.revision_requested, feedback)
        task.note(f"the operator sent it back: {feedback}")
        engine.apply(Advance(to=author.name))
        return task
