"""Reading what a seat's session said: its verdict, its contract's fields, and its document."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from vibe_racer import secrets
from vibe_racer.agent.request import SessionResult
from vibe_racer.circuits import contracts
from vibe_racer.circuits.steps import ReviewStep, SeatStep
from vibe_racer.circuits.verdicts import Result
from vibe_racer.documents import handover
from vibe_racer.sessions.assignment import SessionFailed
from vibe_racer.text import one_line

_DECISIONS: dict[object, Result] = {"APPROVED": "approved", "CHANGES_REQUESTED": "changes_requested"}
_MAX_ITEMS = 30
_HANDOVER_FIELDS = {"files": "Files", "deviations": "Departed", "learnt": "Learnt", "settled": "Settled"}


@dataclass(frozen=True)
class SeatAnswer:
    result: Result
    text: str
    """The step's document."""
    fields: dict[str, Any] = field(default_factory=dict)
    remark: str = ""
    remedies: list[str] = field(default_factory=list)
    message: str = ""
    """All that may hold its handover."""

    @property
    def asks_approval(self) -> bool:
        if self.fields.get("needs_human_approval"):
            return True
        lines = (line.strip(" *`_#").replace("*", "") for line in self.text.upper().splitlines())
        return any(line.startswith("HUMAN_APPROVAL: REQUIRED") for line in lines)

    @property
    def summary(self) -> str:
        return one_line(secrets.mask(str(self.fields.get("summary", ""))), 1500)

    def listed(self, name: str) -> list[str]:
        """A field's items, each as one line."""
        items = self.fields.get(name)
        if not isinstance(items, list):
            return []
        return [one_line(secrets.mask(contracts.as_line(item)), 400) for item in items[:_MAX_ITEMS]]


def _decision(step: SeatStep, fields: dict[str, Any], said: str) -> Result:
    if not isinstance(step, ReviewStep):
        return "ok"
    if decision := _DECISIONS.get(str(fields.get("decision"))):
        return decision
    raise SessionFailed(
        f"The step {step.name} gave no readable verdict. It said: {one_line(said) or 'nothing'}"
    )


def _with_handover(said: str, fields: dict[str, Any]) -> str:
    """A structured answer as the final message that would say the same."""
    if not fields:
        return said
    lines = [said, str(fields.get("summary", "")), "", str(fields.get("handover", "")), ""]
    for name, label in _HANDOVER_FIELDS.items():
        if isinstance(items := fields.get(name), list):
            lines += [f"{label}: {one_line(str(item), 600)}" for item in items]
    return "\n".join(lines)


def read(step: SeatStep, session: SessionResult, contract: type[BaseModel] | None) -> SeatAnswer:
    """A missing verdict or an empty reply is a failure, and never an approval."""
    fields = session.structured or {}
    remark = ""
    if contract:
        try:
            fields = contract.model_validate(fields).model_dump()
        except ValidationError:
            fields = session.offered or {}
            remark = "its output did not match the contract, so the raw text is kept"
    result = _decision(step, fields, session.text)
    if session.failure == "turns":
        raise SessionFailed(f"The step {step.name} ran out of turns (`max_turns`).")
    parts = [contracts.as_markdown(fields)]
    if remark or not fields:  # later prompts have the handover already
        parts.insert(0, handover.read(session.text).rest or session.text.strip())
    text = secrets.mask("\n\n".join(filter(None, parts)))
    if not (text or fields):
        raise SessionFailed(f"The step {step.name} gave an empty reply.")
    message = _with_handover(session.text, fields)
    return SeatAnswer(result, text or "Nothing to report.", fields, remark, session.remedies, message)
