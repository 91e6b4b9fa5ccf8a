"""A lap that writes documents. It advances on the files that it wrote, or asks follow-up questions."""

from vibe_racer.circuits.steps import PLAN, PLAYBOOK, DocumentsStep, PitStop
from vibe_racer.documents import questions
from vibe_racer.documents.scan import scan
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import afterthoughts, handing_over, writing
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Fail, Outcome
from vibe_racer.sessions.assignment import Answer, Assignment
from vibe_racer.tasks import transitions
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import AllowedChanges


def _questions_stop(task: Task, step: DocumentsStep) -> PitStop | None:
    """The pit stop just before the lap, if the operator answered questions there."""
    before = task.circuit.earlier(step.name)[-1]
    return before if isinstance(before, PitStop) and before.expects == "answers" else None


def _count_questions(task: Task, stop: PitStop) -> int:
    return len(questions.answers(scan(task.read(stop.file))))


def _rounds(task: Task, step: DocumentsStep, stop: PitStop) -> int:
    return max(task.state.progress.rounds.get(step.name, 0), questions.rounds(task.read(stop.file)))


def _asked_more(task: Task, stop: PitStop) -> bool:
    return _count_questions(task, stop) > (task.state.progress.asked or 0)


def _follow_up(task: Task, step: DocumentsStep, stop: PitStop) -> Outcome:
    rounds = max(task.state.progress.rounds.get(step.name, 0) + 1, questions.rounds(task.read(stop.file)))
    task.apply(transitions.followed_up, step.name, rounds)
    task.apply(transitions.wishes_met)
    task.note(f"{step.label}: follow-up questions, round {rounds} of {questions.MAX_ROUNDS}")
    return Advance(step.label, to=stop.name)


def _ask(context: Context, step: DocumentsStep, stop: PitStop | None, own: list[str]) -> Answer:
    task = context.task
    briefing = context.briefing
    inputs = task.circuit.inputs_of(step)
    is_rework = task.state.wishes.revising or bool(task.state.review.sent_back_by)
    rounds = _rounds(task, step, stop) if stop else None
    given = context.sessions.as_they_are(inputs)
    prompt = briefing.prompt(
        step.prompt or "documents",
        step.label,
        briefing.documents(own if is_rework else []),
        instructions=step.instructions.strip(),
        rounds=rounds,
        trivial=task.state.progress.trivial,
        outputs=step.outputs,
        question_files=[other.file for other in task.circuit.of_kind(PitStop) if other.expects == "answers"],
        answered=stop.file if stop else None,
        playbook=PLAYBOOK,
        plan=PLAN,
        findings=task.state.review.findings if task.state.review.sent_back_by else [],
    )
    assignment = Assignment(
        name=step.label,
        lap=step.lap_name,
        seat=step.seat,
        rights=Rights("plan"),
        system=briefing.system(step.seat, inputs, shell=False),
        prompt=prompt,
        given=given,
        follow_up=prompt if is_rework else None,
        failed_attempts=task.state.review.passes - 1 if task.state.review.sent_back_by else 0,
    )
    may_ask = stop is not None and (rounds or 0) < questions.MAX_ROUNDS
    # What the operator ticked at the stop before is theirs, but for follow-up questions.
    before = task.circuit.earlier(step.name)[-1]
    frozen = [
        name for name in before.documents if isinstance(before, PitStop) and not may_ask and name not in own
    ]
    allowed = AllowedChanges(own, questions=stop.file if stop else None, frozen=frozen)
    return context.sessions.ask(assignment, allowed)


def _write(context: Context, step: DocumentsStep, stop: PitStop | None) -> Outcome:
    task = context.task
    shortcut = task.circuit.step(step.shortcut).documents if step.shortcut else []
    own = [*step.outputs, *shortcut]
    as_they_were = context.sessions.as_they_are(own)
    answer = _ask(context, step, stop, own)
    handing_over.take(context, step.label, answer.result.text, role="plans")
    missing = [name for name in step.outputs if not writing.is_written(task.read(name))]
    took_shortcut = any(writing.is_written(task.read(name)) for name in shortcut)
    written = step.outputs
    following = None
    if took_shortcut and (missing or task.state.progress.trivial):
        task.apply(transitions.found_trivial)
        written = shortcut
        following = step.shortcut
    elif missing and stop and _asked_more(task, stop):
        return _follow_up(task, step, stop)
    elif missing:
        return Fail(answer.why_unwritten(missing))
    if stop:
        afterthoughts.answers_read(task, stop)
    is_revision = task.state.wishes.revising
    if is_revision and as_they_were == context.sessions.as_they_are(own):
        context.log.say("warning", "The revision changed nothing.")
    documents = {
        name: writing.before_any_milestone(task, name, text)
        for name, text in writing.with_operator_edits(task, written).items()
    }
    task.note(f"{step.label}: {'revised' if is_revision else 'wrote'} {', '.join(written)}")
    task.apply(transitions.questions_seen, None)
    task.apply(transitions.sent_back_by, None)
    task.apply(transitions.wishes_met)
    return Advance(step.label, documents, to=following)


def run(context: Context, step: DocumentsStep) -> Outcome:
    task = context.task
    stop = _questions_stop(task, step)
    if stop and task.state.progress.asked is None:
        task.apply(transitions.questions_seen, _count_questions(task, stop))
    if stop and _asked_more(task, stop) and not all(map(task.has, step.outputs)):
        return _follow_up(task, step, stop)  # asked by a session that was cut short
    if any(other.changes_code for other in task.circuit.steps):
        context.look_ahead(step)
    return context.log.lap(step.label, lambda: _write(context, step, stop))
