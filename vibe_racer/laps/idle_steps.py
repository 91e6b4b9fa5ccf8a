"""Steps that would have nothing to do, and so get no session."""

from vibe_racer.circuits import contracts, verdicts
from vibe_racer.circuits.steps import MilestonesStep, ReviewStep, SeatStep
from vibe_racer.documents.scan import scan
from vibe_racer.laps.context import Context
from vibe_racer.tasks.task import Task


def _with_contract(task: Task, step: SeatStep, contract: type) -> list[SeatStep]:
    earlier = task.circuit.earlier(step.name)
    return [
        other for other in earlier if isinstance(other, SeatStep) and contracts.named_by(other) is contract
    ]


def _found_nothing(task: Task, finder: SeatStep) -> bool:
    """By its document, to which the operator may have added a finding."""
    headings = {heading.text for heading in scan(task.read(finder.files[0])).headings}
    is_content = task.state.review.results.get(finder.name) in ("approved", "ok", "skipped")
    return is_content and "Findings" not in headings


def why_idle(task: Task, step: SeatStep) -> str | None:
    """A step that answers findings, or that checks those answers, needs some."""
    state = task.state
    finders = _with_contract(task, step, contracts.Findings)
    if not finders or not all(_found_nothing(task, finder) for finder in finders):
        return None
    contract = contracts.named_by(step)
    if contract is contracts.FindingResponses and not (state.review.sent_back_by or state.wishes.note):
        return "there are no findings to answer"
    if contract is not contracts.FindingResolutions:
        return None
    responders = _with_contract(task, step, contracts.FindingResponses)
    is_unchanged = all(state.review.results.get(other.name) == "skipped" for other in responders)
    decides = isinstance(step, ReviewStep) and not verdicts.is_advisory(task.circuit, step)
    return "there are no answers to check" if is_unchanged and not decides else None


def has_nothing_to_clean(context: Context) -> bool:
    """Whether the milestones were built, and changed nothing."""
    state = context.task.state
    if state.review.sent_back_by or state.wishes.note or state.progress.attempt:
        return False
    was_built = any(step.lap_name in state.ledger.spend for step in state.circuit.of_kind(MilestonesStep))
    return was_built and not context.worktree.scope(context.verifier.snapshot()).paths
