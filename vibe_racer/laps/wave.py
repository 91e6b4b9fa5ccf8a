"""`agent` and `review` steps, alone or side by side, and where their answers send the work."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from functools import partial

from vibe_racer import secrets
from vibe_racer.checks import prover
from vibe_racer.circuits import verdicts
from vibe_racer.circuits.steps import GATE, ReviewStep, SeatStep
from vibe_racer.documents import questions
from vibe_racer.git.scope import Scope
from vibe_racer.laps import approval, handing_over, idle_steps, repair, seats
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Outcome, Pause, SendBack
from vibe_racer.laps.seat_answers import SeatAnswer
from vibe_racer.laps.seats import LiveInputs
from vibe_racer.sessions.assignment import SessionFailed
from vibe_racer.tasks import passing_on, transitions
from vibe_racer.tasks.task import Documents
from vibe_racer.text import one_line
from vibe_racer.workspace.base import Workspace


def _answer(context: Context, step: SeatStep, live: LiveInputs, workspace: Workspace | None) -> SeatAnswer:
    """With the step's `retries` and `continue_on_error`."""
    reason = ""
    for retry in range(step.retries + 1):
        try:
            consult = partial(seats.consult, context, step, live, workspace, retry)
            return context.log.lap(context.name_of_pass(step), consult)
        except SessionFailed as failure:
            if retry == step.retries and not step.continue_on_error:
                raise
            reason = str(failure)
            context.log.say("warning", reason)
    return SeatAnswer("failed", f"This step failed, so its ground is not covered. {reason}", remark=reason)


def _answers(
    context: Context, due: list[SeatStep], live: LiveInputs, scope: Scope | None
) -> list[SeatAnswer | BaseException]:
    """A failure of one session does not cut the others short."""
    if due[0].changes_code:
        return [_answer(context, due[0], live, None)]
    sessions = context.sessions
    shell = any(step.access == "run" for step in due)
    names = ", ".join(step.name for step in due)
    with (
        sessions.reading(
            names, scope.tip if scope and _is_reviewing(due) else None, shell=shell
        ) as workspace,
        sessions.budget.task_pool.shared_with(len(due)),
        ThreadPoolExecutor(len(due)) as pool,
    ):
        others = [
            pool.submit(copy_context().run, _answer, context, step, live, workspace) for step in due[1:]
        ]
        first: SeatAnswer | BaseException
        try:
            first = _answer(context, due[0], live, workspace)  # in this thread, where a signal reaches it
        except Exception as error:
            first = error
        return [first, *(future.exception() or future.result() for future in others)]


def _is_reviewing(steps: list[SeatStep]) -> bool:
    """Whether these run in a clean checkout."""
    return any(isinstance(step, ReviewStep) or step.access == "run" for step in steps)


def _role(context: Context, step: SeatStep) -> handing_over.Role:
    if step.changes_code:
        return "builds"
    decides = isinstance(step, ReviewStep) and not verdicts.is_advisory(context.task.circuit, step)
    return "judges" if decides else "plans"


def _note(context: Context, step: SeatStep, answer: SeatAnswer) -> None:
    """Put a step's answer into the state."""
    task = context.task
    findings = answer.listed("findings")
    risks = [*answer.listed("risks"), *answer.remedies]
    objections = []
    if answer.result == "changes_requested":
        objections = findings or [one_line(answer.text, 400)]
    line = f"{context.name_of_pass(step)}: {answer.result.replace('_', ' ')}"
    if remark := "; ".join(filter(None, [answer.remark, *objections])):
        line += f" - {remark}"
    task.apply(transitions.step_ended, step.name, answer.result)
    task.note(line)
    handing_over.take(context, step.label, answer.message, role=_role(context, step))
    if isinstance(step, ReviewStep):
        context.log.say("info", one_line(line, 1000))
    if step.changes_code and answer.result == "ok":
        reported = answer.summary or one_line(questions.lead(answer.text), 1500)
        task.apply(transitions.with_summary, task.state.review.summary or reported)
        if not task.state.change.description:  # its handover had none
            task.apply(passing_on.described, "", reported)
    elif answer.result in ("approved", "changes_requested") and not verdicts.is_advisory(task.circuit, step):
        task.apply(transitions.reviewed, answer.summary, objections)
        if not objections:
            risks += [f"Minor, not fixed: {finding}" for finding in findings]
    task.apply(transitions.with_risks, risks)


def _route(context: Context, wave: list[SeatStep], documents: Documents) -> Outcome:
    task = context.task
    commit = ", ".join(step.label for step in wave)
    objector = verdicts.objector(task.circuit, task.state.stage, task.state.review.results)
    if objector is None:
        is_last = task.circuit.after(task.state.stage) == GATE.name
        # Where the wave wrote no code, its documents go with the task's last commit.
        return Advance(None if is_last and not wave[0].changes_code else commit, documents)
    back_to = verdicts.rework_stage(task.circuit, objector)
    findings = list(task.state.review.findings)
    give_up = repair.not_merge_ready(context, f"{objector.label} requested changes", findings, back_to)
    give_up = replace(give_up, documents=documents)
    return SendBack(
        back_to, objector.name, give_up, commit, documents, may_repeat=objector.on_changes is not None
    )


def _without_skipped(context: Context, due: list[SeatStep], scope: Scope) -> list[SeatStep]:
    skippable = [step for step in due if step.skip_on_prose]
    if not skippable or not prover.are_prose(context.task.project, scope.paths) or scope.has_special_files():
        return due
    for step in skippable:
        _note(context, step, SeatAnswer("skipped", "", remark="the diff is pure prose"))
    return [step for step in due if not step.skip_on_prose]


def _live_inputs(context: Context, due: list[SeatStep], scope: Scope) -> LiveInputs | SendBack:
    diff = secrets.mask(scope.diff())
    reviews = [step for step in due if isinstance(step, ReviewStep)]
    if not reviews or not scope.paths:
        return LiveInputs(diff)
    proof = repair.prove_work(context, reviews[0], scope, context.verifier.check(scope.tip))
    return proof if isinstance(proof, SendBack) else LiveInputs(diff, prover.in_full(proof))


def run(context: Context, step: SeatStep) -> Outcome:
    task = context.task
    context.require_baseline(step)
    wave = [other for other in task.circuit.wave(step.name) if isinstance(other, SeatStep)]
    due = [other for other in wave if other.name not in task.state.review.results]
    for other in list(due):
        if why := idle_steps.why_idle(task, other):
            _note(context, other, SeatAnswer("skipped", "", remark=why))
            due.remove(other)
    scope = None
    live: LiveInputs | SendBack = LiveInputs()
    if _is_reviewing(due) or any(other.skip_on_prose or "diff" in (other.inputs or []) for other in due):
        scope = context.worktree.scope(context.verifier.snapshot())
        due = _without_skipped(context, due, scope)
        live = _live_inputs(context, due, scope)
    if isinstance(live, SendBack):
        return live
    for other in due:
        task.read(other.files[0])  # so that an edit of it from now on is known, and kept
    outcomes = _answers(context, due, live, scope) if due else []
    answered = [(other, got) for other, got in zip(due, outcomes, strict=True) if isinstance(got, SeatAnswer)]
    for other, answer in answered:
        _note(context, other, answer)
    documents = {other.files[0]: f"{answer.text}\n" for other, answer in answered}
    for failure in outcomes:
        if isinstance(failure, BaseException):
            task.transact(documents)  # the others' work is paid for
            raise failure
    if any(other.changes_code for other, _ in answered):
        task.apply(transitions.sent_back_by, None)
        task.apply(transitions.wishes_met)
    task.apply(transitions.revision_done)
    for other, answer in answered:
        if other.may_ask_approval and answer.asks_approval:
            why = f"The {other.seat or other.name} asks for your approval before any code is written."
            return Pause("approval", approval.notice(task, other.name, why, other.files), documents)
    return _route(context, wave, documents)
