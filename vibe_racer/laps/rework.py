"""The operator changes their mind: revise, rewind, accept and drop."""

import shutil

from vibe_racer.circuits.schema import Step
from vibe_racer.documents import markers
from vibe_racer.documents.scan import box_in
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.laps import commit, engine, routing, transitions
from vibe_racer.laps.run import Run
from vibe_racer.tasks import workspace
from vibe_racer.tasks.state import FILE, State
from vibe_racer.tasks.task import Task
from vibe_racer.text import plural
from vibe_racer.yaml_files import parse, suggestion

_KEPT_ON_REWIND = ("title", "spend", "steps", "history")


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


def _last_rest_at(run: Run, stage: str) -> tuple[str, State] | None:
    """The newest commit at which the task stood at `stage`."""
    task = run.task
    history = run.repo.run("rev-list", "--first-parent", "HEAD", "--", f":(literal){task.plan_dir}").split()
    blobs = peek.read_blobs(task.worktree, [f"{revision}:{task.plan_dir}/{FILE}" for revision in history])
    for revision, blob in zip(history, blobs, strict=True):
        if blob and f"stage: {stage}" in blob.decode(errors="replace").splitlines():
            return revision, parse(State, blob.decode(), revision)
    return None


def _kept_documents(task: Task, stage: str) -> list[str]:
    track = task.circuit.track[: task.circuit.names.index(stage) + 1]
    return [name for step in track for name in (*step.files, step.file) if name and task.has(name)]


def rewind(run: Run, stage: str) -> str:
    """Returns the commit that holds everything that was abandoned."""
    engine.recover(run)
    task, state, names = run.task, run.task.state, run.task.circuit.names
    now = state.paused_stage or state.failed_stage or state.stage
    passed = task.circuit.track[: names.index(now)] if now in names else task.circuit.track
    stops = [step.name for step in passed if step.kind == "pit_stop" and task.has(step.file)]
    if stage not in stops:
        raise Problem(
            f"Task {task.number} cannot go back to '{stage}'.{suggestion(stage, stops)} "
            f"Its earlier pit stops: {', '.join(stops) or 'none'}."
        )
    commit.operator_edits(run, ticks_too=True)
    if run.repo.run("status", "--porcelain"):
        raise Problem(f"{task.worktree} holds work that could not be committed. Commit or remove it first.")
    abandoned, rest = run.repo.head, _last_rest_at(run, stage)
    kept = {name: task.read(name) for name in _kept_documents(task, stage)}
    built = any(step.kind == "milestones" for step in passed[: names.index(stage)])
    if rest or not built:
        _restore_code(run, rest[0] if rest and built else state.base_commit or "")
    before = rest[1] if rest else state
    documents: dict[str, str | None] = {
        path.name: None for path in task.folder.glob("*.md") if _is_ours(task, path.name)
    }
    documents |= {
        name: text if built else transitions.all_pending(task, name, text) for name, text in kept.items()
    }
    fields = state.model_dump(
        include={
            *_KEPT_ON_REWIND,
            "created",
            "circuit",
            "circuit_reason",
            "circuit_definition",
            "base_branch",
            "base_commit",
        }
    )
    carried = before.model_dump(include={"trivial", *(("checks", "tolerated", "risks") if built else ())})
    task.state = State(stage=stage, **fields, **carried)
    for record in ("checks", "changed"):
        task.forget(record)
    shutil.rmtree(task.private / "seats", ignore_errors=True)
    task.record(f"rewound to {stage}; what was abandoned is in commit {abandoned[:12]}")
    transitions.move(run, stage, f"rewind to {stage}", documents)
    return abandoned


def _is_ours(task: Task, name: str) -> bool:
    return name == "operator.md" or any(name in step.files for step in task.circuit.track)


def _restore_code(run: Run, revision: str) -> None:
    """Undo the task's own changes since `revision`, and leave what was merged in from the base."""
    task = run.task
    paths = run.scope().paths
    if revision == task.state.base_commit:
        base = workspace.start_point(task, task.state.base_branch or "")
        revision = peek.ask(task.worktree, "merge-base", "HEAD", base) or revision
    differing = set(run.repo.names("diff", "--name-only", "--no-renames", "-z", revision, "HEAD"))
    if listed := "".join(f":(literal){path}\0" for path in paths if path in differing):
        arguments = ("--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
        run.repo.run(
            "restore", f"--source={revision}", *arguments, stdin=listed.encode(errors="surrogateescape")
        )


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
    task.forget("pending")  # the commit below takes over one that was blocked
    engine.recover(run)
    if task.state.stage == "done":
        raise Problem(
            f"Task {task.number} is done. Once it is merged, `vibe-racer clean` removes its worktree."
        )
    task.record(f"dropped by the operator at {task.state.stage}")
    _leave_detour(task.state)
    task.state.verdict = None
    transitions.move(run, "dropped", "dropped")
    workspace.remove(task)
