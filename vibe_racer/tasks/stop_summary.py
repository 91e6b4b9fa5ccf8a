"""What a stop tells the operator: the verdict, the documents to read, and the choices."""

from dataclasses import dataclass
from typing import Literal

from vibe_racer.circuits import verdicts
from vibe_racer.circuits.steps import BRIEF, OBJECTIVE, ApprovalStep, DocumentsStep, ReviewStep
from vibe_racer.tasks import readiness
from vibe_racer.tasks.stops import Stop
from vibe_racer.text import one_line

_APPROVALS = {
    "objective": "starts the work",
    "answers": "takes the answers as they stand",
    "sign_off": "has the plan built, unattended",
    "review": "accepts the work as it is",
    "checklist": "ends the task, after the final checks",
}


@dataclass(frozen=True)
class Choice:
    action: Literal["approve", "revise", "accept", "land", "drop"]
    command: str
    effect: str
    """Worded to follow the command."""


def _expects(stop: Stop) -> str | None:
    return stop.step.expects if stop.step else None


def verdict(stop: Stop) -> str:
    """What the last judge of the work concluded. Empty where none has."""
    review = stop.task.state.review
    if _expects(stop) == "review":
        return one_line(review.summary or "", 400)
    if _expects(stop) == "checklist" or stop.task.state.position.pause_kind in ("verdict", "expectations"):
        return one_line(review.verdict or "", 400)
    return ""


def _behind_a_pit_stop(stop: Stop) -> list[str]:
    """What the lap before it wrote."""
    assert stop.step is not None
    task = stop.task
    earlier = task.circuit.earlier(stop.step.name)
    if not earlier:
        return []
    is_shortcut = any(step.shortcut == stop.step.name for step in task.circuit.of_kind(DocumentsStep))
    if is_shortcut and task.state.progress.trivial:
        return []
    written = [name for step in task.circuit.wave(earlier[-1].name) for name in step.files]
    return [*written, BRIEF] if _expects(stop) in ("review", "checklist") else written


def _behind_a_pause(stop: Stop) -> list[str]:
    state = stop.task.state
    circuit = state.circuit
    if state.position.pause_kind in ("verdict", "expectations"):
        results = state.review.results
        objectors = [
            step for step in circuit.of_kind(ReviewStep) if results.get(step.name) == "changes_requested"
        ]
        return [*(name for step in objectors for name in step.files), BRIEF]
    if state.position.pause_kind != "approval" or state.position.paused_at not in circuit.names:
        return []
    asker = circuit.step(state.position.paused_at or "")
    names = circuit.inputs_of(asker) if isinstance(asker, ApprovalStep) else asker.files
    return [name for name in names if name != OBJECTIVE]


def to_read(stop: Stop) -> list[str]:
    """The files of the task's folder, in the order in which to read them. The stop's own is one of them."""
    names = _behind_a_pit_stop(stop) if stop.step else [stop.file, *_behind_a_pause(stop)]
    return [name for name in dict.fromkeys([*names, stop.file]) if stop.task.has(name)]


def choices(stop: Stop) -> list[Choice]:
    """The one to recommend comes first."""
    number = stop.task.number
    expects = _expects(stop)
    pause_kind = stop.task.state.position.pause_kind
    tick = f'tick "{stop.label}", then vibe-racer drive'
    approve = Choice("approve", tick, _APPROVALS.get(expects or "", "goes on"))
    revise = Choice("revise", f'vibe-racer revise {number} "…"', "sends it back with your note")
    drop = Choice("drop", f"vibe-racer drop {number}", "abandons the task")
    if stop.objections:
        mend = Choice("revise", f"vibe-racer revise {number}", "has that fixed; add a note to say how")
        return [mend, approve, drop]
    if expects == "objective":
        return [approve]
    code = Choice("revise", f'vibe-racer revise {number} --code "…"', "has the code changed")
    if expects == "checklist" and verdicts.first_word(verdict(stop)) == "not merge-ready":
        return [code, approve, drop]
    if expects == "checklist" and readiness.is_finished(stop.task):
        land = Choice("land", f"vibe-racer land {number}", "adds it to the base now, in one commit")
        return [approve, code] if stop.task.state.delivery.landed else [land, approve, code]
    if stop.step:
        return [approve, revise]
    accept = f"vibe-racer tick {number} --accept"
    if pause_kind == "verdict":
        as_it_is = Choice("accept", accept, "takes the work as it is")
        return [Choice("approve", tick, "buys one more pass"), revise, as_it_is, drop]
    if pause_kind == "expectations":
        restore = Choice("approve", tick, "has the expectations restored")
        return [Choice("accept", accept, "accepts the changed expectations"), restore, revise, drop]
    return [approve, revise, drop] if pause_kind == "approval" else [approve, drop]
