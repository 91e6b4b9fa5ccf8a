"""The operator overrules the pipeline: revise, accept and drop."""

from vibe_racer.circuits.schema import Step
from vibe_racer.documents import markers
from vibe_racer.documents.scan import box_in
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.laps import commit, engine, routing, transitions
from vibe_racer.laps.run import Run
from vibe_racer.tasks import workspace
from vibe_racer.tasks.state import State
from vibe_racer.tasks.task import Task
from vibe_racer.text import plural


def _leave_detour(state: State) -> None:
    state.paused_stage = state.pause_kind = state.operator_reason = state.operator_milestone = None
    state.error_stage = state.error_message = None


def _author(task: Task) -> Step:
    """The lap that answers for what the operator is looking at."""
    state, circuit, step = task.state, task.circuit, task.step
    if state.pause_kind in ("approval", "verdict"):
        names = circuit.names[: circuit.names.index(state.paused_stage or "") + 1]
        sessions = [circuit.step(name) for name in names if circuit.step(name).files]
        if sessions:
            return sessions[-1]
    if not step or step.kind != "pit_stop" or step.expects == "objective":
        raise Problem(
            f"Task {task.number} is at {state.stage}, where there is no lap's document to send back."
        )
    if step.expects == "review":
        return next(other for other in circuit.track if other.kind == "milestones")
    shortcuts = [other for other in circuit.track if other.shortcut == step.name and state.trivial]
    return shortcuts[0] if shortcuts else circuit.step(circuit.before(step.name) or "")


def _own_lines(run: Run, name: str) -> list[str]:
    """What the operator has written in a document since a lap's last commit."""
    blob = peek.read_blobs(run.task.worktree, [f"HEAD:{run.task.plan_dir}/{name}"])[0] or b""
    committed = {line.strip() for line in blob.decode(errors="replace").splitlines()}
    lines = [line.strip() for line in run.task.read(name).removeprefix("\ufeff").splitlines()]
    return [
        line
        for line in lines
        if line not in committed and not ((box := box_in(line, 0)) and markers.is_marker(box))
    ]


def revise(run: Run, feedback: str) -> None:
    engine.recover(run)
    task, state, author = run.task, run.task.state, _author(run.task)
    names = [*author.files, *([task.step.file] if task.step else [])]
    task.keep("edits", **{name: _own_lines(run, name) for name in names})
    commit.operator_edits(run, ticks_too=True)
    if state.pause_kind:
        routing.start_pass(task, author.name)
        state.passes -= state.pause_kind == "approval"
    _leave_detour(state)
    state.stage, state.note, state.revising, state.auto = author.name, feedback, True, False
    task.record(f"the operator sent it back: {feedback}")
    task.transact({})


def accept(run: Run) -> None:
    engine.recover(run)
    task, state = run.task, run.task.state
    if state.pause_kind != "verdict":
        raise Problem(
            f"--accept is for a task that paused on a verdict. Task {task.number} is at {state.stage}."
        )
    _leave_detour(state)
    state.verdict = f"accepted by the operator as it is, with {plural(len(state.findings), 'open finding')}"
    task.record(state.verdict)
    transitions.move(run, "done", "complete")


def drop(run: Run) -> None:
    task = run.task
    task.apply_pending()
    if task.state.stage == "done":
        raise Problem(
            f"Task {task.number} is done. Once it is merged, `vibe-racer clean` removes its worktree."
        )
    task.forget("pending")  # the commit below takes over one that was blocked
    engine.recover(run)
    task.record(f"dropped by the operator at {task.state.stage}")
    _leave_detour(task.state)
    task.state.verdict = None
    transitions.move(run, "dropped", "dropped")
    workspace.remove(task)
