"""The state that a task's run should be in, going by the task's files."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from prefect.client.schemas.objects import State, StateDetails, StateType

from vibe_racer import secrets
from vibe_racer.circuits.steps import PLAYBOOK, PitStop
from vibe_racer.documents.table import read_table
from vibe_racer.errors import Problem
from vibe_racer.flows import holds
from vibe_racer.operations import overview
from vibe_racer.tasks import landings, status
from vibe_racer.tasks.records import Halted
from vibe_racer.tasks.status import TaskStatus
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line

_AT_A_STOP = {
    "objective": "Needs objective",
    "answers": "Needs answers",
    "sign_off": "Needs sign-off",
    "review": "Needs review",
    "checklist": "Needs checklist",
}
_AT_A_PAUSE = {
    "approval": "Needs approval",
    "baseline": "Base fails checks",
    "checks": "Checks fail",
    "expectations": "Changes expectations",
    "setup": "Set-up fails",
    "spend": "Spend cap reached",
    "verdict": "Not merge-ready",
}


@dataclass(frozen=True)
class RunState:
    type: StateType
    name: str
    message: str
    has_form: bool = False
    has_landed: bool = False
    """Its base has the work, though the task still waits at a stop."""

    @property
    def is_closed(self) -> bool:
        """Nothing is left to do, so the run may be deleted for good."""
        return self.type == StateType.COMPLETED or self.name in (_DROPPED.name, GONE.name)

    def for_prefect(self, key: str) -> State[Any]:
        """`key` stands for all that the run shows, and marks the state as ours."""
        details = StateDetails(pause_key=holds.OURS + key, pause_reschedule=self.type == StateType.PAUSED)
        if self.has_form:
            details.run_input_keyset = {
                "description": f"form-{key}-description",
                "schema": f"form-{key}-schema",
                "response": f"reply-{key}",
            }
        message = one_line(secrets.mask(self.message), 2000)
        return State(type=self.type, name=self.name, message=message, state_details=details)


_DROPPED = RunState(StateType.CANCELLED, "Dropped", "Dropped.")
GONE = RunState(StateType.CANCELLED, "Gone", "Its project no longer has this task.")
DIED = RunState(StateType.CRASHED, "Crashed", "Its process died. Nothing is lost: Retry goes on with it.")


def needs_repair(rest: TaskStatus) -> RunState:
    return RunState(StateType.FAILED, "Needs repair", " ".join([rest.headline, *rest.notes]))


def _is_at_a_gate(task: Task) -> bool:
    with suppress(Problem):
        row = read_table(task.read(PLAYBOOK), PLAYBOOK).find(task.state.position.paused_at)
        return row is not None and row.operator
    return False


def _waits_for(task: Task) -> str:
    if isinstance(task.step, PitStop):
        return _AT_A_STOP.get(task.step.expects or "", "Needs approval")
    if name := _AT_A_PAUSE.get(task.state.position.pause_kind or ""):
        return name
    return "At a gate" if _is_at_a_gate(task) else "Needs help"


def _how_it_landed(task: Task) -> str:
    if task.state.delivery.landed:
        return status.landed_in_words(task)
    return f"{landings.base_of(task)} has its work."


def _at_a_stop(task: Task, rest: TaskStatus) -> RunState:
    """A landing leaves a race at its checklist, so the state has to say how that landing went."""
    name = _waits_for(task)
    if name == _AT_A_STOP["checklist"] and overview.row(task).has_landed:
        message = f"{_how_it_landed(task)} Only the checklist is left. Open {rest.file}"
        return RunState(StateType.PAUSED, "Landed, needs checklist", message, has_form=True, has_landed=True)
    refusal = task.state.delivery.refusal or ""
    if name == _AT_A_STOP["checklist"] and refusal:
        name = "Could not land"
    return RunState(StateType.PAUSED, name, f"{refusal} {rest.headline}".strip(), has_form=True)


def _halted(task: Task, halt: Halted) -> RunState:
    if holds.pause_ends(task):
        return RunState(StateType.PAUSED, "Paused", f"{halt.message}: Resume goes on with it now.")
    if halt.cancelled:
        return RunState(StateType.CANCELLED, "Cancelled", f"{halt.message}: Retry goes on with it.")
    return RunState(StateType.FAILED, "Failed", halt.message)


def _closed(task: Task) -> RunState | None:
    if task.state.stage == "dropped":
        return _DROPPED
    row = overview.row(task)
    if row.has_landed or row.group == "finished":
        message = f"{_how_it_landed(task)} {task.state.review.verdict or ''}"
        return RunState(StateType.COMPLETED, "Landed", message.strip())
    return None


def of(task: Task, rest: TaskStatus, *, has_died: bool) -> RunState:
    """For a task that is not running. `has_died` says that its last holder did not let go of it."""
    if rest.kind == "over" and (closed := _closed(task)):
        return closed
    if rest.kind in ("broken", "held"):
        return needs_repair(rest)
    if rest.kind == "error":
        return RunState(StateType.FAILED, "Failed", rest.reason)
    halt = task.records.load(Halted)
    if halt and (halt.cancelled or rest.kind == "ready"):
        return _halted(task, halt)
    if has_died:
        return DIED
    if rest.kind == "queued":
        return RunState(StateType.PAUSED, "Queued", rest.headline)
    if rest.kind == "ready":
        return RunState(StateType.PAUSED, "Ready", f"{rest.reason}. Resume or a sweep goes on with it.")
    if rest.kind != "over":
        return _at_a_stop(task, rest)
    if refusal := task.state.delivery.refusal:
        return RunState(StateType.PAUSED, "Could not land", refusal, has_form=True)
    return RunState(StateType.PAUSED, "Ready to land", rest.reason, has_form=True)
