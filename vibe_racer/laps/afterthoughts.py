"""What the operator adds to a document that the task has left behind. It is acted on, not passed over."""

from dataclasses import dataclass

from vibe_racer.circuits.steps import PLAYBOOK, MilestonesStep, PitStop, SessionStep, Step
from vibe_racer.documents import edits
from vibe_racer.laps import repair
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import SendBack
from vibe_racer.tasks import stops, transitions
from vibe_racer.tasks.store import Record
from vibe_racer.tasks.task import Task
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


@dataclass(frozen=True)
class AnswersRead(Record):
    """By file, the answers as the laps know them."""

    FILE = "answers_read"
    WHOLE = "by_file"
    by_file: dict[str, str]


def _known_answers(task: Task) -> dict[str, str]:
    record = task.records.load(AnswersRead)
    return record.by_file if record else {}


def answers_read(task: Task, stop: PitStop) -> None:
    """A lap has taken in the stop's answers as they are now."""
    task.records.save(AnswersRead(_known_answers(task) | {stop.file: task.read(stop.file)}))


def _left_behind(task: Task, step: Step) -> list[PitStop]:
    """The stops whose answers no session from `step` on is given."""
    circuit = task.circuit
    readers = [other for other in (step, *circuit.later(step.name)) if isinstance(other, SessionStep)]
    still_read = {*step.documents, *(name for reader in readers for name in circuit.inputs_of(reader))}
    stops_so_far = [other for other in circuit.earlier(step.name) if isinstance(other, PitStop)]
    return [stop for stop in stops_so_far if stop.expects == "answers" and stop.file not in still_read]


def pass_on_changed_answers(context: Context, step: Step) -> None:
    """No later lap is given an earlier stop's answers, so a change to them becomes a note for the next."""
    task = context.task
    for stop in _left_behind(task, step):
        name = stop.file
        if not task.has(name):
            continue
        before = _known_answers(task).get(name)
        if before is None:  # no lap of this release has read them
            before = context.worktree.committed(name)
        after = task.read(name)
        if not edits.says_something_new(before, after):
            continue
        diff = fenced(edits.as_diff(name, before, after)[:_MAX_DIFF])
        news = (
            f"I have changed my answers in {name}. They overrule the documents written from them.\n\n{diff}"
        )
        note = task.state.wishes.note or ""
        if news not in note:
            task.apply(transitions.with_note, f"{note}\n\n{news}".strip())
        task.save()
        answers_read(task, stop)
        context.log.say(
            "warning",
            f"You changed {name} after its lap. The next lap is told, but what was written from the old "
            "answers stays as it is. To have that written again, use `vibe-racer rewind`.",
        )
