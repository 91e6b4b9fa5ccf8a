"""One session of a seat. Each seat keeps its own conversation, and is sent only what has changed."""

from dataclasses import dataclass

from vibe_racer.circuits import contracts, verdicts
from vibe_racer.circuits.steps import OBJECTIVE, ReviewStep, SeatStep
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import handing_over, seat_answers
from vibe_racer.laps.context import Context
from vibe_racer.laps.seat_answers import SeatAnswer
from vibe_racer.prompts import Attachment
from vibe_racer.sessions.assignment import Assignment
from vibe_racer.tasks import brief
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import AllowedChanges
from vibe_racer.workspace.base import Workspace

_RIGHTS = {
    "read": Rights("nothing"),
    "run": Rights("nothing", shell=True),
    "write": Rights("code", shell=True),
}


@dataclass(frozen=True)
class LiveInputs:
    """What the pipeline has worked out for a wave."""

    diff: str = ""
    proof: str = ""
    """In Markdown."""


def _documents(task: Task, step: SeatStep) -> list[str]:
    names = task.circuit.inputs_of(step)
    if step.changes_code and (objector := task.state.review.sent_back_by):
        names += task.circuit.step(objector).files
    if task.state.wishes.revising:
        names += step.files
    return [name for name in names if name != OBJECTIVE]


def _attachments(context: Context, step: SeatStep, live: LiveInputs) -> list[Attachment]:
    task = context.task
    wanted = set(step.inputs or [])
    if step.inputs is None and isinstance(step, ReviewStep) and live.diff:
        wanted = {"diff", "validation"}
    objector = task.state.review.sent_back_by
    if step.changes_code and objector and not task.circuit.step(objector).files:  # the checks sent it back
        wanted.add("validation")
    names = _documents(task, step)
    if isinstance(step, ReviewStep):  # not in the system prompt, since the builder could reach the file
        names.insert(0, OBJECTIVE)
    attached = context.briefing.documents(names)
    if "diff" in wanted:
        attached.append(context.briefing.generated("task.diff", live.diff or "(The diff is empty.)"))
    if "validation" in wanted:
        attached.append(Attachment("the pipeline's run of the checks", context.verifier.last().markdown))
    if live.proof and isinstance(step, ReviewStep):
        attached.append(Attachment("the pipeline's proof", live.proof))
    return attached


def _seat_key(task: Task, step: SeatStep) -> str:
    """A reviewer never shares a writer's conversation, nor do two sessions that run at once."""
    beside = step.name if len(task.circuit.wave(step.name)) > 1 else ""
    return f"{step.seat or step.name}.{step.kind}.{beside}"


def _prompt(context: Context, step: SeatStep, attached: list[Attachment], *, continued: bool) -> str:
    state = context.task.state
    objector = state.review.sent_back_by if step.changes_code else None
    has_report = objector is not None and bool(state.circuit.step(objector).files)
    return context.briefing.prompt(
        "step",
        f"Step: {step.name}",
        attached,
        step=step,
        story=brief.story(state, str),
        risks=state.review.risks,
        continued=continued,
        decides=not verdicts.is_advisory(state.circuit, step),
        structured=contracts.expected(step) is not None,
        sent_back_by=objector,
        findings=state.review.findings if objector and not has_report else [],
        subjects=handing_over.subjects_to_match(context) if step.changes_code else None,
        has_changed_expectations=bool(state.evidence.expectations),
    )


def consult(
    context: Context, step: SeatStep, live: LiveInputs, workspace: Workspace | None, retry: int
) -> SeatAnswer:
    """`workspace` is where a step runs that cannot write. A retry starts a new conversation."""
    task = context.task
    contract = contracts.expected(step)
    rights = _RIGHTS[step.access]
    given = context.sessions.as_they_are([OBJECTIVE, *_documents(task, step)])
    attached = _attachments(context, step, live)
    if isinstance(step, ReviewStep):
        system = context.briefing.system(step.seat or "reviewer", [], shell=rights.shell)
    else:
        system = context.briefing.system(step.seat, [OBJECTIVE], shell=rights.shell)
    assignment = Assignment(
        name=f"{step.label} (try {retry + 1})" if retry else step.label,
        lap=step.lap_name,
        seat=step.seat,
        rights=rights,
        system=system,
        prompt=_prompt(context, step, attached, continued=False),
        given=given,
        schema=contract.model_json_schema() if contract else None,
        thread=_seat_key(task, step),
        follow_up=None if retry else _prompt(context, step, attached, continued=True),
        failed_attempts=retry + (task.state.review.passes - 1 if step.changes_code else 0),
    )
    if workspace:
        session = context.sessions.ask_reader(assignment, workspace).result
    else:
        session = context.sessions.ask(assignment, AllowedChanges()).result
    return seat_answers.read(step, session, contract)
