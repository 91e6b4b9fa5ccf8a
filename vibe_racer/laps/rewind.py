"""Going back to an earlier pit stop, in a new commit, so that nothing becomes unreachable."""

import shutil

from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.laps import commit, engine, transitions
from vibe_racer.laps.run import Run
from vibe_racer.tasks import workspace
from vibe_racer.tasks.state import FILE, State
from vibe_racer.tasks.task import OPERATOR, Task
from vibe_racer.yaml_files import parse, suggestion

_IDENTITY = (
    "title",
    "created",
    "circuit",
    "circuit_reason",
    "circuit_definition",
    "base_branch",
    "base_commit",
)
_RECORD = ("spend", "steps", "history")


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
    fields = state.model_dump(include={*_IDENTITY, *_RECORD})
    carried = before.model_dump(include={"trivial", *(("checks", "tolerated", "risks") if built else ())})
    task.state = State(stage=stage, **fields, **carried)
    for record in ("checks", "changed", "sent_back"):
        task.forget(record)
    shutil.rmtree(task.private / "seats", ignore_errors=True)
    task.record(f"rewound to {stage}; what was abandoned is in commit {abandoned[:12]}")
    transitions.move(run, stage, f"rewind to {stage}", documents)
    return abandoned


def _is_ours(task: Task, name: str) -> bool:
    return name == OPERATOR or any(name in step.files for step in task.circuit.track)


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
