"""An `approval` step, and the same pause where an agent asks for one."""

from vibe_racer.circuits.steps import OBJECTIVE, ApprovalStep
from vibe_racer.documents.pause import Notice
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Outcome, Pause
from vibe_racer.tasks import transitions
from vibe_racer.tasks.task import Task


def notice(task: Task, step: str, why: str, to_read: list[str]) -> Notice:
    notes = [f"Read {', '.join(to_read)}."] if to_read else []
    notes.append(f"Tick the box to approve. To reject, run `vibe-racer drop {task.number}`.")
    return Notice(step, why, notes=notes)


def run(context: Context, step: ApprovalStep) -> Outcome:
    task = context.task
    context.require_baseline(step)
    if step.name in task.state.review.results:  # the step is met again only once its pause has been ticked
        return Advance(step.label)
    task.apply(transitions.step_ended, step.name, "ok")
    why = step.instructions.strip() or f"The step {step.name} needs your approval."
    to_read = [name for name in task.circuit.inputs_of(step) if name != OBJECTIVE]
    return Pause("approval", notice(task, step.name, why, to_read))
