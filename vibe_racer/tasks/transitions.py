"""Every way in which a task's state changes. Each is a pure function from one state to the next.

Those of the handover are in `passing_on.py`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from vibe_racer import secrets
from vibe_racer.circuits.execution import Attempt
from vibe_racer.circuits.steps import GATE
from vibe_racer.circuits.verdicts import Result
from vibe_racer.tasks import passing_on
from vibe_racer.tasks.state import (
    Base,
    CircuitChoice,
    Delivery,
    Evidence,
    Handovers,
    LapCost,
    Ledger,
    PauseKind,
    Position,
    Progress,
    Review,
    State,
    Wishes,
)
from vibe_racer.text import one_line

UNDONE = "Undone after"
"""How a risk begins that no later review can replace."""
_MAX_HISTORY = 40
_MAX_RISKS = 30


# Where the task is. Only the engine's `apply` and the operator's operations use these.


def moved(state: State, stage: str) -> State:
    """To a stage on the track, or to an end. Any pause or error is over."""
    return replace(state, position=Position(stage))


def paused(state: State, kind: PauseKind, at: str, why: str, resume_at: str) -> State:
    reason = one_line(secrets.mask(why))
    position = Position("need_operator", resume_at, kind, reason, at)
    progress = (
        replace(state.progress, resumed_at=None, attempt=None) if kind == "milestone" else state.progress
    )
    return noted(replace(state, position=position, progress=progress), f"paused at {at}: {why}")


def failed(state: State, message: str) -> State:
    message = one_line(secrets.mask(message), 1500)
    position = Position("error", error_stage=state.stage, error_message=message)
    return noted(replace(state, position=position), f"failed at {state.stage}: {message}")


def restarted(state: State, stage: str) -> State:
    """Back at `stage`, with the results of that step and of all later ones forgotten."""
    earlier = {step.name for step in state.circuit.earlier(stage)}
    results = {name: result for name, result in state.review.results.items() if name in earlier}
    review = replace(state.review, results=results, verdict=None, ruling=None, was_accepted=False)
    return moved(replace(state, review=review), stage)


def next_pass(state: State, stage: str) -> State:
    state = restarted(state, stage)
    return replace(state, review=replace(state.review, passes=state.review.passes + 1))


def rewound(state: State, stage: str, then: State, *, keeps_code: bool) -> State:
    """At an earlier pit stop, where its state was `then`. What happened since stays in the ledger."""
    return State(
        state.identity,
        Position(stage),
        state.choice,
        replace(state.base, after=None),
        progress=Progress(trivial=then.progress.trivial, unread=then.progress.unread),
        evidence=then.evidence if keeps_code else Evidence(),
        review=Review(risks=then.review.risks if keeps_code else ()),
        ledger=state.ledger,
        handover=then.handover if keeps_code else Handovers(then.handover.notes),
        change=then.change,
    )


def on_circuit(state: State, choice: CircuitChoice) -> State:
    """At the start of another circuit."""
    state = replace(state, choice=choice, review=Review(), progress=Progress())
    return moved(state, state.circuit.names[0])


def based(state: State, branch: str | None, commit: str, after: str | None) -> State:
    return replace(state, base=Base(branch, commit, after))


# The ledger.


def touched(state: State, now: str) -> State:
    return replace(state, identity=replace(state.identity, updated=now))


def noted(state: State, entry: str) -> State:
    """With one more line in the story so far."""
    history = (*state.ledger.history, one_line(secrets.mask(entry), 240))[-_MAX_HISTORY:]
    return replace(state, ledger=Ledger(state.ledger.spend, state.ledger.steps + 1, history))


def charged(state: State, lap: str, cost: LapCost) -> State:
    before = state.ledger.spend.get(lap, LapCost())
    total = LapCost(
        round(before.usd + cost.usd, 6),
        before.tokens + cost.tokens,
        before.sessions + cost.sessions,
        before.input_tokens + cost.input_tokens,
        before.cached_tokens + cost.cached_tokens,
    )
    return with_spend(state, state.ledger.spend | {lap: total})


def with_spend(state: State, spend: dict[str, LapCost]) -> State:
    return replace(state, ledger=replace(state.ledger, spend=spend))


# The operator's wishes.


def with_note(state: State, note: str) -> State:
    return replace(state, wishes=replace(state.wishes, note=secrets.mask(note)))


def revision_requested(state: State, note: str) -> State:
    """It also ends `--auto`: whoever sends something back wants to see the result."""
    return replace(state, wishes=Wishes(note=note, revising=True))


def revision_done(state: State) -> State:
    return replace(state, wishes=replace(state.wishes, revising=False))


def wishes_met(state: State) -> State:
    """The note stays in the handover, or later laps would take what it asked for as a mistake."""
    if note := state.wishes.note:
        state = passing_on.noted(state, "operator", state.stage_on_track, [note])
    return replace(state, wishes=Wishes(auto=state.wishes.auto))


def pass_granted(state: State) -> State:
    return replace(state, review=replace(state.review, ruling="one_more_pass"))


def taken_as_it_is(state: State) -> State:
    state = passing_on.undone_accepted(state)
    return replace(state, review=replace(state.review, ruling="as_it_is", was_accepted=True))


# Progress within a lap.


def questions_seen(state: State, count: int | None) -> State:
    return replace(state, progress=replace(state.progress, asked=count))


def stop_passed(state: State, file: str, *, by_a_person: bool) -> State:
    others = tuple(name for name in state.progress.unread if name != file)
    unread = others if by_a_person else (*others, file)
    return replace(state, progress=replace(state.progress, unread=unread))


def followed_up(state: State, step: str, rounds: int) -> State:
    progress = replace(state.progress, asked=None, rounds=state.progress.rounds | {step: rounds})
    return replace(state, progress=progress)


def found_trivial(state: State) -> State:
    return replace(state, progress=replace(state.progress, trivial=True))


def attempting(state: State, attempt: Attempt | None) -> State:
    return replace(state, progress=replace(state.progress, attempt=attempt))


def stalled(state: State) -> State:
    """A session ended with its row still open."""
    attempt = state.progress.attempt
    assert attempt is not None
    return attempting(state, replace(attempt, stalls=attempt.stalls + 1))


def pass_failed(state: State) -> State:
    attempt = state.progress.attempt
    assert attempt is not None
    return attempting(state, replace(attempt, failed_passes=attempt.failed_passes + 1))


def resumed_at(state: State, row: str | None) -> State:
    return replace(state, progress=replace(state.progress, resumed_at=row, attempt=None))


def cleaned(state: State, is_clean: bool) -> State:
    return replace(state, progress=replace(state.progress, cleaned=is_clean, attempt=None))


# Evidence.


def checked(state: State, passed: Mapping[str, bool], tolerated: Iterable[str]) -> State:
    return replace(state, evidence=replace(state.evidence, checks=dict(passed), tolerated=tuple(tolerated)))


def proven(state: State, lines: Iterable[str], changed_expectations: Iterable[str]) -> State:
    accepted = set(state.evidence.accepted_expectations)
    waiting = tuple(line for line in changed_expectations if line not in accepted)
    return replace(state, evidence=replace(state.evidence, proof=tuple(lines), expectations=waiting))


def flaked(state: State, names: Iterable[str]) -> State:
    flaky = tuple(dict.fromkeys([*state.evidence.flaky, *names]))[:_MAX_RISKS]
    return replace(state, evidence=replace(state.evidence, flaky=flaky))


def proof_requested(state: State) -> State:
    return replace(state, evidence=replace(state.evidence, proof_requested=True))


def expectations_accepted(state: State) -> State:
    accepted = (*state.evidence.accepted_expectations, *state.evidence.expectations)
    return replace(state, evidence=replace(state.evidence, expectations=(), accepted_expectations=accepted))


# Reviews.


def step_ended(state: State, step: str, result: Result) -> State:
    return replace(state, review=replace(state.review, results=state.review.results | {step: result}))


def with_findings(state: State, findings: Iterable[str]) -> State:
    return replace(state, review=replace(state.review, findings=tuple(findings)))


def with_summary(state: State, summary: str | None) -> State:
    return replace(state, review=replace(state.review, summary=summary or None))


def with_risks(state: State, more: Iterable[str]) -> State:
    risks = tuple(dict.fromkeys([*state.review.risks, *more]))[-_MAX_RISKS:]
    return replace(state, review=replace(state.review, risks=risks))


def without_risks(state: State, beginning: str) -> State:
    risks = tuple(risk for risk in state.review.risks if not risk.startswith(beginning))
    return replace(state, review=replace(state.review, risks=risks))


def reviewed(state: State, summary: str, findings: Iterable[str]) -> State:
    """A deciding review replaces what earlier ones said."""
    lasting = tuple(risk for risk in state.review.risks if risk.startswith(UNDONE))
    review = replace(state.review, summary=summary or None, findings=tuple(findings), risks=lasting)
    return replace(state, review=review)


def sent_back_by(state: State, step: str | None) -> State:
    return replace(state, review=replace(state.review, sent_back_by=step))


def judged(state: State, verdict: str | None, tree: str | None = None) -> State:
    return replace(state, review=replace(state.review, verdict=verdict, ruling=None, judged_tree=tree))


def reopened(state: State) -> State:
    """Finished work, with passes of its own for what is now asked of it."""
    return moved(replace(state, review=replace(state.review, passes=1, sent_back_by=None)), GATE.name)


def work_resumed(state: State) -> State:
    """The code is about to change, so what was settled about the last of it no longer holds."""
    return replace(
        cleaned(state, False),
        evidence=replace(state.evidence, proof_requested=False),
        delivery=Delivery(unattended=state.delivery.unattended),
    )
