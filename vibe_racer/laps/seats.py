"""One session of a review circuit. Each seat keeps its own conversation, and is sent only what changed."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from vibe_racer import secrets
from vibe_racer.agent.request import SessionResult
from vibe_racer.circuits import contracts, verdicts
from vibe_racer.circuits.schema import OBJECTIVE, Step
from vibe_racer.circuits.verdicts import Result
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import briefing, checks, conversation
from vibe_racer.laps.conversation import Earlier, SessionFailed, Talk
from vibe_racer.laps.run import Run
from vibe_racer.prompts import Attachment
from vibe_racer.tasks import brief
from vibe_racer.text import one_line

RIGHTS = {
    "read": Rights("nothing"),
    "run": Rights("nothing", shell=True),
    "write": Rights("code", shell=True),
}


@dataclass
class Answer:
    result: Result
    text: str
    fields: dict[str, Any] = field(default_factory=dict)
    remark: str = ""
    remedies: list[str] = field(default_factory=list)

    @property
    def asks_approval(self) -> bool:
        lines = (line.strip(" *`_#").replace("*", "") for line in self.text.upper().splitlines())
        return bool(self.fields.get("needs_human_approval")) or any(
            line.startswith("HUMAN_APPROVAL: REQUIRED") for line in lines
        )

    def listed(self, name: str) -> list[str]:
        items = self.fields.get(name)
        return (
            [one_line(secrets.mask(contracts.as_line(item)), 400) for item in items[:30]]
            if isinstance(items, list)
            else []
        )


def _inputs(run: Run, step: Step, diff: str) -> list[Attachment]:
    task = run.task
    sources = task.circuit.sources(step)
    live = (
        step.inputs
        if step.inputs is not None
        else ["diff", "validation"]
        if step.kind == "review" and diff
        else []
    )
    if task.state.sent_back_by and step.rights == "write":
        sources = [*sources, task.circuit.step(task.state.sent_back_by)]
        live = [*live, "validation"] if sources[-1].kind == "validate" else live
    names = [name for source in sources for name in source.files]
    attached = briefing.documents(task, [*names, *(step.files if task.state.revising else [])])
    if "diff" in live:
        attached.append(briefing.generated(task, "task.diff", diff or "(The diff is empty.)"))
    if "validation" in live:
        attached.append(Attachment("the pipeline's run of the checks", checks.report(checks.last(run))))
    return attached


def _digests(attached: list[Attachment]) -> list[str]:
    return [
        hashlib.sha256(str(item).encode(errors="replace")).hexdigest() if item.text else ""
        for item in attached
    ]


def _seat_record(run: Run, step: Step) -> str:
    """A reviewer never shares a writer's conversation, nor do two sessions that run at once."""
    beside = step.name if len(run.task.circuit.wave(step.name)) > 1 else ""
    return f"seats/{step.seat or step.name}.{step.kind}.{beside}"


def _read(step: Step, outcome: SessionResult, model: type[BaseModel] | None) -> Answer:
    fields, remark = outcome.structured or {}, ""
    if model:
        try:
            fields = model.model_validate(fields).model_dump()
        except ValidationError:
            fields, remark = (
                outcome.offered or {},
                "its output did not match the contract, so the raw text is kept",
            )
    result: Result = "ok"
    if step.kind == "review":
        if fields.get("decision") not in ("APPROVED", "CHANGES_REQUESTED"):
            raise SessionFailed(
                f"The step {step.name} gave no readable verdict. "
                f"It said: {one_line(outcome.text) or 'nothing'}"
            )
        result = "approved" if fields["decision"] == "APPROVED" else "changes_requested"
    if outcome.failure == "turns":
        raise SessionFailed(f"The step {step.name} ran out of turns (`max_turns`).")
    raw = outcome.text if remark or not fields else ""
    if not (text := secrets.mask("\n\n".join(filter(None, [raw.strip(), contracts.as_markdown(fields)])))):
        if not fields:
            raise SessionFailed(f"The step {step.name} gave an empty reply.")
        text = "Nothing to report."
    return Answer(result, text, fields, remark, outcome.remedies)


def consult(run: Run, step: Step, diff: str, attempt: int) -> Answer:
    task, model, rights = run.task, contracts.expected(step), RIGHTS[step.rights]
    attached, seat = _inputs(run, step, diff), task.recall(_seat_record(run, step))

    def prompt(documents: list[Attachment], continued: bool) -> str:
        return briefing.prompt(
            run,
            "step",
            f"Step: {step.name}",
            documents,
            step=step,
            story=brief.story(task.state, str),
            risks=task.state.risks,
            continued=continued,
            decides=not verdicts.is_advisory(task.circuit, step),
            structured=model is not None,
            sent_back_by=task.state.sent_back_by if step.rights == "write" else None,
        )

    earlier, limit = None, run.settings.limits.reuse_turns
    if seat and not attempt and not 0 < limit <= seat["turns"]:
        news = [
            item
            for item, digest in zip(attached, _digests(attached), strict=True)
            if not digest or digest not in seat["sent"]
        ]
        earlier = Earlier(seat["conversation"], seat["total_usd"], prompt(news, True))
    talk = Talk(
        step.label + (f" (try {attempt + 1})" if attempt else ""),
        briefing.lap_of(step),
        step.seat,
        rights,
        briefing.system(
            task,
            step.seat or ("reviewer" if step.kind == "review" else None),
            [OBJECTIVE],
            shell=rights.shell,
        ),
        prompt(attached, False),
        model.model_json_schema() if model else None,
        earlier,
    )
    outcome = conversation.converse(run, talk)
    answer = _read(step, outcome, model)
    turns = seat["turns"] if earlier and earlier.conversation == outcome.conversation else 0
    record = {
        "conversation": outcome.conversation,
        "total_usd": outcome.total_usd or 0,
        "sent": _digests(attached),
    }
    task.keep(_seat_record(run, step), **record, turns=turns + 1)
    return answer
