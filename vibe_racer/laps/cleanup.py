"""A cleanup that must pass the checks, and then the operator's release checklist."""

from vibe_racer.checks.report import Report
from vibe_racer.circuits.execution import Attempt
from vibe_racer.circuits.steps import PLAYBOOK, CleanupStep, PitStop, QaStep
from vibe_racer.git import files as git_files
from vibe_racer.git import history
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import gate, handing_over, idle_steps, repair, writing
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Fail, Outcome, Pause, SendBack
from vibe_racer.sessions.assignment import Assignment
from vibe_racer.tasks import brief, transitions
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import AllowedChanges
from vibe_racer.text import one_line
from vibe_racer.workspace import lifecycle

_ROW = "cleanup"


def _reading(task: Task, step: CleanupStep) -> tuple[list[str], list[str]]:
    """The documents that stay the same through the race, and the playbook and reports."""
    reports = [name for other in task.circuit.of_kind(QaStep) for name in other.files]
    recent = [PLAYBOOK, *reports]
    return [name for name in task.circuit.inputs_of(step) if name not in recent], recent


def _was_accepted(task: Task, step: CleanupStep) -> bool:
    """Whether the operator has ticked a review of the work."""
    return any(
        isinstance(stop, PitStop) and stop.expects == "review" for stop in task.circuit.earlier(step.name)
    )


def _changed_files(context: Context) -> str:
    worktree = context.worktree
    since = context.task.state.base.commit or "HEAD"
    commits = history.made_by_hand(worktree.repo, since, lifecycle.OPERATOR_EDITS)
    by_hand = history.paths_changed_by(worktree.repo, commits)
    return brief.changed_files(
        worktree.scope().paths,
        lambda path: f"{path} (the operator worked on this)" if path in by_hand else path,
    )


def _tell_of_deletions(context: Context) -> None:
    """What looks like a scratch file to an agent may be the operator's, and they have reviewed already."""
    repo = context.worktree.repo
    if deleted := [entry[3:] for entry in git_files.status(repo) if "D" in entry[:2]]:
        risk = f"The cleanup deleted {one_line(', '.join(deleted), 600)}. See commit {repo.head[:12]}."
        context.log.say("warning", risk)
        context.task.apply(transitions.with_risks, [risk])


def _give_up(context: Context, report: Report) -> Pause:
    why = f"The checks still fail after pass {context.pass_limit} at the cleanup."
    return Pause("checks", report.notice(_ROW, why, ["Fix what the output shows."]))


def _clean(context: Context, step: CleanupStep) -> Outcome:
    task = context.task
    briefing = context.briefing
    attempt = task.state.progress.attempt or Attempt(row=_ROW)
    task.apply(transitions.attempting, attempt)
    failure = repair.failure_to_repair(context)
    specifications, recent = _reading(task, step)
    given = context.sessions.as_they_are([*specifications, *recent])
    prompt = briefing.prompt(
        "cleanup",
        "cleanup",
        briefing.documents(recent),
        instructions=step.instructions.strip(),
        was_accepted=_was_accepted(task, step),
        changed=_changed_files(context),
        failure=failure,
        findings=task.state.review.findings if task.state.review.sent_back_by else [],
    )
    follow_up = None
    if failure:
        follow_up = briefing.prompt(
            "go_on", "cleanup", with_handover=False, row=None, failure=failure, findings=[]
        )
    assignment = Assignment(
        name="cleanup",
        lap=step.lap_name,
        seat=step.seat,
        rights=Rights("code", shell=True),
        system=briefing.for_builders(step.seat, specifications),
        prompt=prompt,
        given=given,
        follow_up=follow_up,
        failed_attempts=attempt.failed_passes,
    )
    answer = context.sessions.ask(assignment, AllowedChanges([], may_edit="its_own", frozen=[PLAYBOOK]))
    handing_over.take(context, _ROW, answer.result.text, role="tidies")
    checked = repair.check_work(context, step, _ROW, step.name, lambda report: _give_up(context, report))
    if isinstance(checked, SendBack):
        return checked
    _tell_of_deletions(context)
    task.apply(transitions.cleaned, True)
    task.apply(transitions.sent_back_by, None)
    task.note(f"cleanup: done, {checked.summary}")
    return Advance(to=step.name)


def _write_checklist(context: Context, step: CleanupStep) -> Outcome:
    task = context.task
    briefing = context.briefing
    (file,) = step.outputs
    gate.preview(context)  # the last proof may be of an earlier tree, and the task can land at this list
    scope = context.worktree.scope(task.state.review.judged_tree)
    specifications, recent = _reading(task, step)
    given = context.sessions.as_they_are([*specifications, *recent])
    prompt = briefing.prompt(
        "decision",
        "decision checklist",
        briefing.documents([*recent, file]),
        file=file,
        branch=task.branch,
        was_accepted=_was_accepted(task, step),
        changed=brief.changed_files(scope.paths, str),
        results="\n".join(f"- {line}" for line in (*brief.validation(task), *task.state.evidence.proof)),
    )
    seat = "release_manager"
    assignment = Assignment(
        name="decision checklist",
        lap=step.lap_name,
        seat=seat,
        rights=Rights("plan"),
        system=briefing.for_builders(seat, specifications),
        prompt=prompt,
        given=given,
        follow_up=prompt if task.state.wishes.revising else None,
        takes_notes=False,
    )
    answer = context.sessions.ask(assignment, AllowedChanges(step.outputs))
    if not writing.is_written(task.read(file)):
        return Fail(answer.why_unwritten([file]))
    documents = writing.with_operator_edits(task, [file])
    task.apply(transitions.cleaned, False)
    task.apply(transitions.wishes_met)
    task.note(f"decision checklist: wrote {file}")
    return Advance(step.label, documents)


def run(context: Context, step: CleanupStep) -> Outcome:
    state = context.task.state
    if state.progress.cleaned or state.wishes.revising:
        return context.log.lap("decision checklist", lambda: _write_checklist(context, step))
    if idle_steps.has_nothing_to_clean(context):
        context.task.apply(transitions.cleaned, True)
        context.task.note("cleanup: skipped - nothing was changed")
        return Advance(to=step.name)
    context.sessions.get_ready(shell=True)
    context.verifier.require_baseline(_ROW)
    name = "cleanup: repair" if repair.failure_to_repair(context) else "cleanup"
    return context.log.lap(name, lambda: _clean(context, step))
