"""Which reviews decide, where work goes back to, and the words of the final verdict."""

from collections.abc import Mapping, Sequence
from typing import Literal

from vibe_racer.circuits.schema import Circuit
from vibe_racer.circuits.steps import CleanupStep, ReviewStep, SessionStep, Step, ValidateStep

Result = Literal["ok", "approved", "changes_requested", "failed", "skipped"]
_DEFAULT_PASSES = 3


def pass_limit(circuit: Circuit, name: str, setting: int | Mapping[str, int] | None) -> int:
    """How often one piece of work may be attempted. `setting` is `limits.review_loops`."""
    own = circuit.max_passes or _DEFAULT_PASSES
    if isinstance(setting, int):
        return min(own, setting)
    return (setting or {}).get(name, own)


def is_advisory(circuit: Circuit, step: Step) -> bool:
    """A review that sends nothing back, and that a later review weighs, does not have the last word."""
    if not isinstance(step, ReviewStep) or step.on_changes:
        return False
    later_reviews = [other for other in circuit.later(step.name) if isinstance(other, ReviewStep)]
    return any(step.files[0] in circuit.inputs_of(other) for other in later_reviews)


def rework_stage(circuit: Circuit, step: Step) -> str:
    """Where another pass starts when `step` is not satisfied: where it says, or at the last builder."""
    if isinstance(step, ReviewStep | ValidateStep) and step.on_changes:
        return step.on_changes
    writers = [other for other in circuit.earlier(step.name) if other.changes_code]
    # A cleanup is told to change no behaviour, so it is the last resort.
    builders = [other for other in writers if not isinstance(other, CleanupStep)] or writers
    return builders[-1].name if builders else circuit.steps[0].name


def can_build(circuit: Circuit, step: Step) -> bool:
    """Whether sending work back from `step` reaches a session that can change the code."""
    target = circuit.step(rework_stage(circuit, step))
    return isinstance(target, SessionStep) and target.changes_code


def objector(circuit: Circuit, stage: str, results: Mapping[str, Result]) -> ReviewStep | None:
    """The review, in the wave that holds `stage`, whose request for changes stands."""
    for step in circuit.wave(stage):
        objects = results.get(step.name) == "changes_requested"
        if objects and isinstance(step, ReviewStep) and not is_advisory(circuit, step):
            return step
    return None


def silent_decider(circuit: Circuit, results: Mapping[str, Result]) -> ReviewStep | None:
    """A deciding review that failed, where no other has approved."""
    deciders = [step for step in circuit.of_kind(ReviewStep) if not is_advisory(circuit, step)]
    if any(results.get(step.name) == "approved" for step in deciders):
        return None
    return next((step for step in deciders if results.get(step.name) == "failed"), None)


def wording(results: Mapping[str, Result], why_unproven: str | None, caveats: Sequence[str]) -> str:
    """The verdict on work whose checks pass."""
    remarks = [why_unproven] if why_unproven else []
    if failed := [name for name, result in results.items() if result == "failed"]:
        remarks.append(f"reduced coverage: {', '.join(failed)} failed")
    remarks += caveats
    verdict = "unproven" if why_unproven else "merge-ready"
    return f"{verdict} ({'; '.join(remarks)})" if remarks else verdict


def first_word(verdict: str | None) -> str | None:
    """`merge-ready`, `unproven`, `accepted` or `not merge-ready`, without the remarks."""
    known = ("merge-ready", "unproven", "accepted", "not merge-ready")
    return next((word for word in known if verdict and verdict.startswith(word)), None)
