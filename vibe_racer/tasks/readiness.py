"""Whether a task's code, as it is now, has a verdict on which it can be given to its base."""

from vibe_racer.circuits import verdicts
from vibe_racer.circuits.steps import PitStop
from vibe_racer.git import peek
from vibe_racer.tasks import inbox
from vibe_racer.tasks.task import Task


def is_finished(task: Task) -> bool:
    """Whether it is done, or has only its checklist left."""
    step = task.step
    if not (isinstance(step, PitStop) and step.expects == "checklist"):
        return task.state.stage == "done"
    return not any(other.changes_code for other in task.circuit.later(step.name))


def why_unproven(task: Task) -> str | None:
    """None if the code on its branch is what the verdict was given for, and that verdict is no refusal."""
    state = task.state
    project = task.project
    if not is_finished(task):
        return f"It is at {state.stage}, and its work is not finished."
    if state.delivery.sync or state.delivery.unchecked_merge or inbox.waiting(task):
        return "A merge or a note of yours is waiting for it. Drive it first."
    if verdicts.first_word(state.review.verdict) == "not merge-ready":
        return f"It is {state.review.verdict}."
    judged = state.review.judged_tree
    if not (state.review.verdict and judged and peek.has_object(project.top, judged)):
        return f"Its code has not been judged as it is now. Have that done: vibe-racer sync {task.number}"
    if peek.code_differs(project.top, judged, task.branch, project.plans_in_repo):
        return f"Its code has changed since the verdict. Have it checked again: vibe-racer sync {task.number}"
    return None
