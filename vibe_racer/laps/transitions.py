"""Moving a task to its next stage, into a pause, or into an error."""

from collections.abc import Mapping
from contextlib import suppress

from vibe_racer import secrets
from vibe_racer.documents import markers, pause
from vibe_racer.documents.pause import Pause
from vibe_racer.documents.scan import scan
from vibe_racer.documents.table import read_table
from vibe_racer.errors import Problem
from vibe_racer.laps import commit
from vibe_racer.laps.run import Run
from vibe_racer.tasks import stops
from vibe_racer.tasks.state import PauseKind
from vibe_racer.tasks.task import PLAYBOOK, Task
from vibe_racer.text import one_line

Documents = Mapping[str, str | None]


def arrival(task: Task, stage: str, documents: Documents) -> Documents:
    """`documents`, with the file of the pit stop at `stage` ready for the operator."""
    if stage not in task.circuit.names or (step := task.circuit.step(stage)).kind != "pit_stop":
        return documents
    text = documents.get(step.file) or task.read(step.file)
    if step.expects == "checklist":
        text = scan(text).with_ticks(scan(text).boxes, False)
    return {**documents, step.file: markers.with_open_marker(text, step.marker)}


def all_pending(task: Task, name: str, text: str) -> str:
    """A document as it must be before any milestone has run."""
    if name != PLAYBOOK:
        return text
    table = read_table(text, task.shown(PLAYBOOK))
    return table.document.with_lines({row.line: table.line_with(row, "pending") for row in table.rows})


def move(run: Run, stage: str, what: str, documents: Documents | None = None) -> None:
    state = run.task.state
    documents = arrival(run.task, stage, documents or {})
    state.stage, state.note, state.revising, state.asked = stage, None, False, None
    commit.conclude(run, what, documents)


def _with_row_reopened(task: Task) -> Documents:
    """A row that the checks have not passed is not left saying `done`."""
    with suppress(Problem):
        if task.state.attempt and task.has(PLAYBOOK):
            table = read_table(task.read(PLAYBOOK), PLAYBOOK)
            if (row := table.find(task.state.attempt.row)) and row.status == "done":
                return {PLAYBOOK: table.with_status(row, "in_progress")}
    return {}


def wait_for_operator(
    run: Run,
    kind: PauseKind,
    block: Pause,
    documents: Documents | None = None,
    *,
    agent_wrote_it: bool = False,
) -> None:
    task, state = run.task, run.task.state
    documents = {**_with_row_reopened(task), **(documents or {})}
    file = stops.pause_file(task, state.stage)
    text = documents.get(file) or task.read(file) or "# For the operator\n"
    closing = f"run `vibe-racer drive`. The work is on the branch `{task.branch}`."
    documents[file] = (pause.normalise if agent_wrote_it else pause.append)(text, block, closing)
    state.paused_stage, state.stage, state.pause_kind = state.stage, "need_operator", kind
    state.operator_reason, state.operator_milestone = one_line(secrets.mask(block.why)), block.row
    state.resumed_at = None if kind == "milestone" else state.resumed_at
    task.record(f"paused at {block.row}: {block.why}")
    commit.conclude(run, f"paused for operator at {block.row}", documents)


def fail(run: Run, message: str) -> None:
    task, state = run.task, run.task.state
    message = one_line(secrets.mask(message), 1500)
    state.error_stage, state.error_message, state.stage = state.stage, message, "error"
    task.record(f"failed at {state.error_stage}: {message}")
    commit.conclude(run, "partial work (error)", _with_row_reopened(task))


def retry(run: Run) -> None:
    task, state = run.task, run.task.state
    # An old file may not say which review failed: it is the first whose documents are missing.
    unwritten = (
        step.name for step in task.circuit.track if step.files and not any(map(task.has, step.files))
    )
    stage = state.failed_stage or _skipping_to(task, list(unwritten))
    commit.operator_edits(run)
    task.record(f"retried {stage}")
    task.keep("last_error", message=state.error_message, steps=state.steps)
    state.stage, state.error_stage, state.error_message = stage, None, None
    task.transact({})


def _skipping_to(task: Task, unwritten: list[str]) -> str:
    names = task.circuit.names
    written = [step.name for step in task.circuit.track if step.files and step.name not in unwritten]
    later = [name for name in unwritten if not written or names.index(name) > names.index(written[-1])]
    return later[0] if later else written[-1]
