"""Turning the operator's feedback on finished work into new milestones."""

from vibe_racer.circuits.steps import PLAN, PLAYBOOK, MilestonesStep, QaStep
from vibe_racer.documents.table import read_table
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import handing_over
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Fail, Outcome
from vibe_racer.sessions.assignment import Assignment
from vibe_racer.tasks import transitions
from vibe_racer.tasks.work_records import AllowedChanges, EarlierReport
from vibe_racer.text import one_line


def run(context: Context, step: MilestonesStep) -> Outcome:
    task = context.task
    briefing = context.briefing
    later_qa = [other for other in task.circuit.later(step.name) if isinstance(other, QaStep)]
    reports = [name for other in later_qa for name in other.files if task.has(name)]
    specifications = [name for name in task.circuit.inputs_of(step) if name != PLAYBOOK]
    given = context.sessions.as_they_are([*specifications, PLAYBOOK, *reports])
    prompt = briefing.prompt(
        "replan", "new milestones", briefing.documents([PLAYBOOK, *reports]), revising=False
    )
    system = briefing.for_builders(step.seat, specifications)
    assignment = Assignment("new milestones", "plan", step.seat, Rights("plan"), system, prompt, given)
    answer = context.sessions.ask(assignment, AllowedChanges([PLAN]))
    rows = read_table(task.read(PLAYBOOK), task.shown(PLAYBOOK)).rows
    added = [row.id for row in rows if row.status != "done" and not row.operator]
    handover = handing_over.take(context, "new milestones", answer.result.text, role="plans")
    said = one_line(handover.rest, 1000) or "nothing"
    note = task.state.wishes.note or ""
    if added:
        task.note(f"the operator's feedback became {', '.join(added)}")
    elif answer.result.failure:
        return Fail(answer.why_unwritten([f"a new milestone in {PLAYBOOK}"]))
    else:  # the work goes on to be reviewed as it is, so that the operator gets their pit stop back
        outcome = f"No milestone was added for the feedback. The planner said: {said}"
        context.log.say("warning", outcome)
        task.note(outcome)
        note = f"{note}\n\n({outcome} Say in your opening whether you agree.)"
    task.records.save(EarlierReport(note, "\n\n".join(map(task.read, reports))))
    task.apply(transitions.wishes_met)
    return Advance("new milestones", dict.fromkeys(reports), to=step.name)
