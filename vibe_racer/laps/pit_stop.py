"""Leaving a pit stop or a pause, once the operator's tick stands."""

from vibe_racer.checks import old_failures
from vibe_racer.circuits.steps import GATE, PLAYBOOK, START, PitStop
from vibe_racer.documents import questions
from vibe_racer.documents.table import read_table
from vibe_racer.git import peek
from vibe_racer.laps import afterthoughts
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Outcome, SendBack
from vibe_racer.tasks import passing_on, status, stops, transitions
from vibe_racer.tasks.stops import Stop
from vibe_racer.tasks.task import Task
from vibe_racer.workspace import lifecycle


def _catch_up_with_base(context: Context) -> bool:
    """False while the task waits for another's merge. One begun before the first commit gains that too."""
    task = context.task
    top = task.project.top
    base = task.state.base.branch
    if task.state.base.after:
        base = status.merged_base(task)
    elif base and (peek.merge_base(top, task.branch, base) or not peek.commit_of(top, base)):
        return True
    if base is None:
        return False
    lifecycle.refork(task, context.worktree.repo, base)
    task.save()
    return True


def _pass_the_stop(context: Context, stop: Stop, step: PitStop) -> Outcome:
    task = context.task
    documents = {}
    if step.expects == "sign_off":
        for note in stop.notes:
            context.log.say("info", note)
    if stop.ticked:
        task.note(f"{stop.file}: approved by the operator")
    else:
        why = "it answers a pull request" if step.expects == "review" else "--auto"
        task.note(f"{stop.file}: accepted automatically ({why})")
        documents[stop.file] = stop.document.with_ticks(stop.markers[-1:], True)
    task.apply(transitions.stop_passed, stop.file, by_a_person=stop.ticked)
    if step.expects == "review":
        task.apply(transitions.expectations_accepted)
    if stop.accepts_undone_work:
        task.apply(passing_on.undone_accepted)
    seen = len(questions.answers(stop.document)) if step.expects == "answers" else None
    task.apply(transitions.questions_seen, seen)
    return Advance(documents=documents)


def _reopen_row(task: Task, stop: Stop) -> dict[str, str]:
    """A gate is done once it is ticked. An agent's row gets one more session."""
    table = read_table(stop.document.text, PLAYBOOK)
    row = table.find(task.state.position.paused_at)
    has_work_left = row is not None and not row.operator and row.status != "done"
    task.apply(transitions.resumed_at, row.id if row and has_work_left else None)
    if row and row.status == "needs_operator":
        return {PLAYBOOK: table.with_status(row, "done" if row.operator else "pending")}
    return {}


def _resume(task: Task, stop: Stop) -> Outcome:
    position = task.state.position
    stage = task.state.stage_on_track
    documents = {}
    if position.pause_kind == "milestone" and stop.file == PLAYBOOK:
        documents = _reopen_row(task, stop)
    elif position.pause_kind == "checks":
        task.apply(transitions.attempting, None)
    elif position.pause_kind == "baseline":
        old_failures.accept_what_was_shown(task)
    task.note(f"the operator resumed from {position.paused_at}")
    if position.pause_kind not in ("verdict", "expectations"):
        return Advance(documents=documents, to=stage)
    if stage == GATE.name:  # it looks again first: the operator may have mended the work by hand
        task.apply(transitions.pass_granted)
        return Advance(to=stage)
    return SendBack(stage, by=task.state.review.sent_back_by or stage, otherwise=None)


def leave(context: Context) -> Outcome | None:
    """None while the task has to wait."""
    task = context.task
    stop = stops.current(task)
    assert stop is not None
    if not (stop.ticked or stop.is_automatic) or stop.faults:
        return None
    if stop.step is START and not _catch_up_with_base(context):
        return None
    if stop.step:
        afterthoughts.pass_on_changed_answers(context, stop.step)
    context.commit_edits()
    if task.read(stop.file) != stop.document.text:  # the operator is still typing
        return leave(context)
    context.backstop.left = None
    context.log.show(stop.file, stop.document.text)
    return _pass_the_stop(context, stop, stop.step) if stop.step else _resume(task, stop)
