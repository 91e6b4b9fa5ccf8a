"""What the operator adds to a document that the task has left behind. It is acted on, not passed over."""

from vibe_racer.circuits.steps import PLAYBOOK, MilestonesStep, PitStop, SessionStep, Step
from vibe_racer.documents import edits
from vibe_racer.laps import repair
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import SendBack
from vibe_racer.tasks import stops, transitions
from vibe_racer.text import fenced

_MAX_DIFF = 20_000


def send_back_for_new_milestones(context: Context, step: Step) -> SendBack | None:
    """A row that was added or reopened after the execution lap is built before anything else goes on."""
    task = context.task
    if task.state.wishes.revising or task.state.review.ruling == "as_it_is":
        return None
    if not (rows := stops.unbuilt_milestones(task, step)):
        return None
    builder = [other for other in task.circuit.earlier(step.name) if isinstance(other, MilestonesStep)][-1]
    findings = [f"{row} is open in {PLAYBOOK}." for row in rows]
    task.apply(transitions.cleaned, False)
    task.apply(transitions.with_findings, findings)
    task.note(f"back to {builder.label}, for {', '.join(rows)}")
    context.log.say("info", f"{' '.join(findings)} The task goes back to build that.")
    give_up = repair.not_merge_ready(context, "a milestone is not built", findings, builder.name)
    return SendBack(builder.name, by=step.name, otherwise=give_up)


def pass_on_changed_answers(context: Context, stop: PitStop) -> None:
    """No later lap is given an earlier stop's answers, so a change to them becomes a note for the next."""
    task = context.task
    circuit = task.circuit
    readers = [step for step in circuit.later(stop.name) if isinstance(step, SessionStep)]
    still_read = {stop.file, *(name for step in readers for name in circuit.inputs_of(step))}
    for earlier in circuit.earlier(stop.name):
        if not isinstance(earlier, PitStop) or earlier.expects != "answers" or earlier.file in still_read:
            continue
        name = earlier.file
        before, after = (context.worktree.committed(name), task.read(name)) if task.has(name) else ("", "")
        if not edits.says_something_new(before, after):
            continue
        diff = fenced(edits.as_diff(name, before, after)[:_MAX_DIFF])
        news = (
            f"I have changed my answers in {name}. They overrule the documents written from them.\n\n{diff}"
        )
        note = task.state.wishes.note or ""
        if news not in note:
            task.apply(transitions.with_note, f"{note}\n\n{news}".strip())
        context.log.say(
            "warning",
            f"You changed {name} after its lap. The next lap is told, but what was written from the old "
            "answers stays as it is. To have that written again, use `vibe-racer rewind`.",
        )
