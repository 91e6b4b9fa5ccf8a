"""The one place where a runner's outcome moves the task."""

from contextlib import suppress

from vibe_racer.circuits.steps import PLAYBOOK, PitStop
from vibe_racer.documents import markers, pause
from vibe_racer.documents.scan import scan
from vibe_racer.documents.table import read_table
from vibe_racer.engine.commit import Committer
from vibe_racer.errors import Problem
from vibe_racer.laps import excerpts
from vibe_racer.laps.outcomes import Advance, Fail, Outcome, Pause, SendBack
from vibe_racer.tasks import stops, transitions
from vibe_racer.tasks.task import Documents, Task

Ending = tuple[Documents, str | None]
"""The documents to save with the state, and the name of the commit."""


def with_open_stop(task: Task, documents: Documents) -> Documents:
    """`documents`, with the file of the pit stop at which the task now is ready for the operator."""
    step = task.step
    if not isinstance(step, PitStop):
        return documents
    text = documents.get(step.file) or task.read(step.file)
    if step.expects == "checklist":
        text = scan(text).with_ticks(scan(text).boxes, False)
    return {**documents, step.file: markers.with_open_marker(text, step.marker)}


def _with_row_reopened(task: Task) -> Documents:
    """A row that the checks have not passed is not left saying `done`."""
    attempt = task.state.progress.attempt
    with suppress(Problem):  # an unreadable table may be the very reason to stop
        if attempt and task.has(PLAYBOOK):
            table = read_table(task.read(PLAYBOOK), PLAYBOOK)
            if (row := table.find(attempt.row)) and row.status == "done":
                return {PLAYBOOK: table.with_status(row, "in_progress")}
    return {}


def _advance(task: Task, outcome: Advance) -> Ending:
    stage = outcome.to or task.circuit.after(task.state.stage)
    assert outcome.to != "done", "only the gate's own next stage is `done`"
    task.apply(transitions.moved, stage)
    commit = outcome.commit
    if isinstance(task.step, PitStop):  # the task is about to rest, so nothing may be left uncommitted
        commit = commit or task.step.label
    return with_open_stop(task, outcome.documents), commit


def _pause(task: Task, outcome: Pause) -> Ending:
    notice = excerpts.shortened(task, outcome.notice)
    resume_at = outcome.resume_at or task.state.stage
    documents = dict(outcome.documents)
    if PLAYBOOK not in documents:
        documents |= _with_row_reopened(task)
    file = stops.pause_file(task, resume_at)
    text = documents.get(file) or task.read(file) or "# For the operator\n"
    closing = f"run `vibe-racer drive`. The work is on the branch `{task.branch}`."
    add_block = pause.normalise if outcome.agent_wrote_it else pause.append
    documents[file] = add_block(text, notice, closing)
    if outcome.reason:
        task.apply(transitions.judged, f"not merge-ready: {outcome.reason}")
    task.apply(transitions.paused, outcome.kind, notice.row, notice.why, resume_at)
    return documents, f"paused for operator at {notice.row}"


def _send_back(task: Task, outcome: SendBack, pass_limit: int) -> Ending:
    """A step that repairs its own work counts passes for each piece of it. Others share the task's count."""
    attempt = task.state.progress.attempt
    if attempt and outcome.to == task.state.stage:
        passes_used = attempt.failed_passes + 1
        task.apply(transitions.pass_failed)
    else:
        attempt = None
        passes_used = task.state.review.passes
        task.apply(transitions.sent_back_by, outcome.by)
    if outcome.otherwise and (passes_used >= pass_limit or not outcome.may_repeat):
        return _pause(task, outcome.otherwise)
    if attempt:
        return outcome.documents, outcome.commit
    task.apply(transitions.next_pass if outcome.is_counted else transitions.restarted, outcome.to)
    return with_open_stop(task, outcome.documents), outcome.commit


def _fail(task: Task, outcome: Fail) -> Ending:
    task.apply(transitions.failed, outcome.message)
    return _with_row_reopened(task), "partial work (error)"


def apply(task: Task, outcome: Outcome, pass_limit: int, committer: Committer) -> None:
    """Change the state, and save it with the outcome's documents and its commit as one step."""
    match outcome:
        case Advance():
            ending = _advance(task, outcome)
        case SendBack():
            ending = _send_back(task, outcome, pass_limit)
        case Pause():
            ending = _pause(task, outcome)
        case Fail():
            ending = _fail(task, outcome)
    committer.conclude(*ending)
