"""The steps of the review circuits: sessions, alone or side by side, validation and approval."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context

from vibe_racer import secrets
from vibe_racer.circuits import verdicts
from vibe_racer.circuits.prose import is_prose
from vibe_racer.circuits.schema import Step
from vibe_racer.documents import questions
from vibe_racer.documents.pause import Pause
from vibe_racer.git.repo import GitError
from vibe_racer.laps import budget, checks, conversation, routing, seats, transitions
from vibe_racer.laps.conversation import SessionFailed
from vibe_racer.laps.oversight import Terms, overseen
from vibe_racer.laps.run import Run
from vibe_racer.laps.seats import Answer
from vibe_racer.text import one_line


def _name(run: Run, step: Step) -> str:
    passes = run.task.state.passes
    return step.label + (f" (pass {passes})" if passes > 1 else "")


def _answer(run: Run, step: Step, diff: str) -> Answer:
    answers: list[Answer] = []
    for attempt in range(step.retries + 1):
        try:
            run.lap(_name(run, step), lambda n=attempt: answers.append(seats.consult(run, step, diff, n)))  # type: ignore[misc]
            return answers[0]
        except SessionFailed as failure:
            if attempt == step.retries and not step.continue_on_error:
                raise
            run.say("warning", reason := str(failure))
    return Answer("failed", f"This step failed, so its ground is not covered. {reason}", remark=reason)


def _note(run: Run, step: Step, answer: Answer) -> None:
    state, findings, risks = run.task.state, answer.listed("findings"), answer.listed("risks")
    state.results[step.name] = answer.result
    objections = (findings or [one_line(answer.text, 400)]) if answer.result == "changes_requested" else []
    remark = "; ".join(filter(None, [answer.remark, *objections]))
    outcome = f"{_name(run, step)}: {answer.result.replace('_', ' ')}{f' - {remark}' if remark else ''}"
    run.task.record(outcome)
    summary = one_line(secrets.mask(str(answer.fields.get("summary", ""))), 1500)
    if step.kind == "review":
        run.say("info", one_line(outcome, 1000))
    if step.rights == "write" and answer.result == "ok":
        state.summary = state.summary or summary or one_line(questions.lead(answer.text), 1500) or None
    elif answer.result in ("approved", "changes_requested") and not verdicts.is_advisory(
        run.task.circuit, step
    ):
        state.findings, state.summary = objections, summary or None
        state.risks = [risk for risk in state.risks if risk.startswith(conversation.UNDONE)]
        risks += [f"Minor, not fixed: {finding}" for finding in findings if not objections]
    state.risks = list(dict.fromkeys([*state.risks, *risks, *answer.remedies]))[-30:]


def _sessions(run: Run, wave: list[Step]) -> list[Answer | BaseException]:
    shell = any(step.rights != "read" for step in wave)
    conversation.get_ready(run, shell=shell)
    budget.require_funds(run)
    try:
        diff = (
            secrets.mask(run.scope().diff())
            if any(s.kind == "review" or "diff" in (s.inputs or []) for s in wave)
            else ""
        )
    except GitError as error:
        diff = f"(The diff could not be read, so inspect the worktree itself. {error})"
    run.hooks_passed = False
    terms = Terms("any" if wave[0].rights == "write" else "none", shell=shell)
    with (
        overseen(run, terms) as watch,
        run.task_purse.shared_with(len(wave)),
        ThreadPoolExecutor(len(wave)) as pool,
    ):
        futures = [pool.submit(copy_context().run, _answer, run, step, diff) for step in wave[1:]]
        first: Answer | BaseException
        try:
            first = _answer(run, wave[0], diff)
        except Exception as error:
            first = error
        outcomes = [first, *(future.exception() or future.result() for future in futures)]
    conversation.report_undone(run, ", ".join(step.name for step in wave), watch)
    return outcomes


def _is_prose(run: Run) -> bool:
    with suppress(GitError):
        scope, prefix = run.scope(), f"{run.task.project.prefix}/"
        paths = [*scope.paths, *(path.removeprefix(prefix) for path in scope.paths)]
        return is_prose(paths, run.settings.protected_paths) and not scope.has_special_files()
    return False


def _run_wave(run: Run, wave: list[Step]) -> None:
    task, state = run.task, run.task.state
    due = [step for step in wave if step.name not in state.results]
    if any(step.skip_on_prose for step in due) and _is_prose(run):
        for step in (step for step in due if step.skip_on_prose):
            _note(run, step, Answer("skipped", "", remark="the diff is pure prose"))
        due = [step for step in due if not step.skip_on_prose]
    outcomes = _sessions(run, due) if due else []
    answers = [
        (step, outcome) for step, outcome in zip(due, outcomes, strict=True) if isinstance(outcome, Answer)
    ]
    for step, answer in answers:
        _note(run, step, answer)
    documents = {step.files[0]: f"{answer.text}\n" for step, answer in answers}
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            task.transact(documents)  # the others' work is paid for
            raise outcome
    if any(step.rights == "write" for step, _ in answers):
        state.sent_back_by = state.note = None
    state.revising = False
    for step, answer in answers:
        if step.may_ask_approval and answer.asks_approval:
            block = _approval(
                run, step, f"The {step.seat or step.name} asks for your approval before any code is written."
            )
            return transitions.wait_for_operator(run, "approval", block, documents)
    return routing.go_on(run, wave, documents)


def _approval(run: Run, step: Step, why: str) -> Pause:
    number, sources = run.task.number, [step] if step.files else run.task.circuit.sources(step)
    to_read = ", ".join(name for source in sources for name in source.files)
    notes = [f"Read {to_read}."] if to_read else []
    return Pause(
        step.name, why, notes=[*notes, f"Tick the box to approve. To reject, run `vibe-racer drop {number}`."]
    )


def _validate(run: Run, step: Step) -> None:
    results, state = checks.verify(run), run.task.state
    state.findings = [result.headline for result in checks.blocking(results)]
    state.results[step.name] = "changes_requested" if state.findings else "ok"
    passed = "not verified" if not results else "no new check fails" if state.tolerated else "the checks pass"
    run.task.record(f"{_name(run, step)}: {'; '.join(state.findings) or passed}")
    routing.go_on(run, [step], {})


def run_lap(run: Run, step: Step) -> None:
    task, state = run.task, run.task.state
    if any(other.rights == "write" for other in task.circuit.steps):
        conversation.get_ready(run, shell=True)
        checks.require_baseline(run, step.name)
    if step.kind == "validate":
        run.lap(_name(run, step), lambda: _validate(run, step))
    elif step.kind == "approval" and step.name not in state.results:
        state.results[step.name] = "ok"  # the step is read again only once the pause has been ticked
        block = _approval(
            run, step, step.instructions.strip() or f"The step {step.name} needs your approval."
        )
        transitions.wait_for_operator(run, "approval", block)
    else:
        _run_wave(run, task.circuit.wave(step.name))
