"""Reading the state of a task that the TypeScript vibe-racer made. Only here are `race`'s stages named."""

from collections.abc import Callable
from dataclasses import replace

from vibe_racer.circuits.schema import Circuit
from vibe_racer.circuits.steps import PLAYBOOK, PitStop
from vibe_racer.tasks.state import State

_EXECUTION = "ready_to_execute"
_ERROR_STAGES = {
    "objective-review": "ai_objective_review",
    "product-review": "ai_product_review",
    "design-review": "ai_design_review",
    "plan-review": "ai_plan_review",
    "execute": _EXECUTION,
    "done": "cleanup_ready",
}


def upgraded(state: State) -> State:
    """With today's names for where it paused or failed. The keys of a detour that is over are dropped."""
    position = state.position
    names = state.circuit.names
    if position.stage == "need_operator":
        paused_stage = position.paused_stage or (_EXECUTION if _EXECUTION in names else names[0])
        kind = position.pause_kind or "milestone"
        position = replace(position, paused_stage=paused_stage, pause_kind=kind, error_stage=None)
    elif position.stage == "error":
        stage = position.error_stage
        if stage not in names:
            stage = _ERROR_STAGES.get(stage or "")
        position = replace(position, error_stage=stage if stage in names else None, paused_stage=None)
    elif position.paused_stage or position.error_stage:
        position = replace(position, paused_stage=None, pause_kind=None, error_stage=None)
    else:
        return state
    return replace(state, position=position)


def failed_stage(circuit: Circuit, has: Callable[[str], bool]) -> str:
    """Where a file does not say, as with `review-runner`: the first lap after the last that wrote."""
    writers = [step for step in circuit.track if step.files] or circuit.steps
    written = [index for index, step in enumerate(writers) if any(map(has, step.files))]
    following = written[-1] + 1 if written else 0
    return writers[min(following, len(writers) - 1)].name


def file_of_stop(step: PitStop, state: State, has: Callable[[str], bool]) -> str:
    """A task from version 0.2 has no QA report: its marker is in the playbook."""
    is_old = step.expects == "review" and not has(step.file) and not state.ledger.spend
    return PLAYBOOK if is_old else step.file
