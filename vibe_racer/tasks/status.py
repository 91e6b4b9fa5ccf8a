"""Who or what a task waits for."""

import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from vibe_racer.circuits.steps import BRIEF, PLAYBOOK, PitStop
from vibe_racer.documents import questions
from vibe_racer.documents.table import read_table
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.tasks import inbox, landings, lock, revising, state_file, stop_summary, stops
from vibe_racer.tasks.pull_request import PullRequest
from vibe_racer.tasks.records import Activity, Halted, Holder, OpenJournal, Pending
from vibe_racer.tasks.state import ALREADY, State
from vibe_racer.tasks.stop_summary import Choice
from vibe_racer.tasks.task import Broken, Folder, Task
from vibe_racer.text import one_line

Kind = Literal[
    "pit_stop", "paused", "error", "broken", "held", "orphan", "running", "ready", "queued", "over"
]
_ASKS = {
    "objective": "Write or check the objective",
    "answers": "Check the answers",
    "sign_off": "Sign off the plan",
    "review": "Read the QA report",
    "checklist": "Work through the checklist",
}


@dataclass(frozen=True)
class TaskStatus:
    kind: Kind
    reason: str = ""
    file: Path | None = None
    command: str = ""
    notes: list[str] = field(default_factory=list)
    is_fault: bool = False
    """The operator tried to move the task, or must repair it."""
    refused: stops.Stop | None = None
    """Where a tick must be taken back."""
    verdict: str = ""
    """At a stop, what the last judge of the work concluded."""
    to_read: list[Path] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    """The one to recommend comes first, and `command` is its command."""

    @property
    def headline(self) -> str:
        return f"{self.reason.rstrip('.')}." + (f" Open {self.file}" if self.file else "")


def is_built(state: State) -> bool:
    """Whether the task's code is finished: it is done, or waits for its review or its checklist.

    One that was merged at a gate, with milestones left, is not.
    """
    if state.stage not in state.circuit.names:
        return state.stage == "done"
    step = state.circuit.step(state.stage)
    return isinstance(step, PitStop) and step.expects in ("review", "checklist")


def merged_base(task: Task) -> str | None:
    """The base, or its upstream, once it holds the finished code of the task that this one waits for."""
    top = task.project.top
    awaited = Folder(task.project, task.state.base.after or "")
    landing = landings.last(awaited)
    for base in peek.with_upstream(top, task.base_branch):
        if landing and peek.has_change_of(top, base, landing.commit):
            return base
        source = f"{base}:{awaited.plan_dir}/{state_file.FILE}"
        (blob,) = peek.read_blobs(top, [source])
        if blob and is_built(state_file.parse(blob.decode(errors="replace"), source)):
            return base
    return None


def progress(task: Task) -> str:
    try:
        rows = read_table(task.read(PLAYBOOK), PLAYBOOK).rows if task.has(PLAYBOOK) else []
    except Problem:
        return ""
    return f"{sum(row.status == 'done' for row in rows)}/{len(rows)} milestones" if rows else ""


def _held(task: Task, place: Path) -> TaskStatus:
    git = f"git -C {shlex.quote(str(place))}"
    commands = [f"{git} switch {shlex.quote(task.project.base_branch)}"]
    if peek.has_changes(place, task.plan_dir):
        folder = shlex.quote(task.plan_dir)
        commands[:0] = [
            f"{git} add -- {folder}",
            f'{git} commit -m "Save the edits to task {task.number}" -- {folder}',
        ]
    reason = f"Its branch is checked out in {place}. Free it with these commands"
    return TaskStatus("held", reason, None, "vibe-racer drive", commands, is_fault=True)


def _at_stop(task: Task, stop: stops.Stop) -> TaskStatus:
    kind: Kind = "pit_stop" if stop.step else "paused"
    file = task.shown(stop.file)
    drive = "vibe-racer drive"
    if stop.ticked and stop.faults:
        return TaskStatus(kind, "The tick is refused", file, drive, stop.faults, is_fault=True, refused=stop)
    if stop.ticked or stop.is_automatic:
        return TaskStatus("ready", "Its box is ticked" if stop.ticked else "Goes on by itself", file, drive)
    if miss := stop.near_miss:
        return TaskStatus(kind, miss, file, drive, is_fault=True)
    if stop.step:
        reason = _ASKS.get(stop.step.expects or "", "Read the document")
    else:
        reason = task.state.position.pause_reason or "Paused"
    if stop.step and stop.step.expects == "answers" and (rounds := questions.rounds(stop.document.text)):
        reason += f" to the follow-up questions at the end (round {rounds} of {questions.MAX_ROUNDS})"
    reason = ". ".join([*stop.objections, reason])
    choices = stop_summary.choices(stop)
    return TaskStatus(
        kind,
        one_line(reason, 500),
        file,
        choices[0].command,
        stop.notes,
        verdict=stop_summary.verdict(stop),
        to_read=[task.shown(name) for name in stop_summary.to_read(stop)],
        choices=choices,
    )


def _why_halted(task: Task) -> str | None:
    halted = task.records.load(Halted)
    return halted.message if halted else None


def has_died(task: Task) -> bool:
    """Whether its last run was killed, as against stopped, cancelled or halted for a reason."""
    return task.records.has(Holder) and not task.records.has(Halted) and not lock.is_live(task)


def _in_motion(task: Task) -> TaskStatus | None:
    if task.place != "worktree":
        return None
    if lock.is_live(task):
        activity = task.records.load(Activity)
        doing = activity.text if activity else task.state.stage
        return TaskStatus("running", doing, None, f"vibe-racer log {task.number} --follow")
    if any(map(task.records.has, (Pending, OpenJournal, Holder))):
        reason = _why_halted(task) or "Its run died. Nothing is lost"
        return TaskStatus("ready", reason, None, "vibe-racer drive")
    return None


def landed_in_words(task: Task) -> str:
    base = task.state.base.branch
    commit = task.state.delivery.landed or ""
    return (
        f"{base} already had all of its work." if commit == ALREADY else f"Landed on {base} as {commit[:12]}."
    )


def _land_again(task: Task) -> str:
    wish = task.state.delivery
    options = ["--with-plans"] * wish.with_plans + (["-m", wish.message] if wish.message else [])
    return shlex.join(["vibe-racer", "land", str(task.number), *options])


def _delivery_notes(task: Task) -> list[str]:
    delivery = task.state.delivery
    if delivery.landed and not delivery.refusal:
        return [landed_in_words(task)]
    return [delivery.refusal] if delivery.refusal else []


def _with_github(task: Task, verdict: str) -> TaskStatus | None:
    """For finished work that goes to its base by a pull request, and so is not to be landed."""
    try:
        pull = task.records.load(PullRequest)
    except Problem:  # `pr N` reports a damaged record
        return None
    if pull is None or pull.state != "open":
        return None
    publish = f"vibe-racer pr {task.number}"
    if pull.number and pull.follow:
        return TaskStatus("over", verdict, notes=[f"{pull.url} is followed, and is given what is proven."])
    if pull.number:
        return TaskStatus("over", verdict, command=publish, notes=[f"{pull.url} is open, and not followed."])
    if pull.needs_operator:
        return TaskStatus("over", pull.waits_for, command=publish)
    if pull.is_wanted:
        return TaskStatus("over", verdict, notes=["Its pull request is about to be opened."])
    return None


def _over(task: Task) -> TaskStatus:
    state = task.state
    reason = "".join(_delivery_notes(task)) or state.review.verdict
    if task.place in ("checkout", "archive") or state.stage == "dropped":
        return TaskStatus("over", reason or state.stage)
    command = f"vibe-racer diff {task.number}, then vibe-racer land {task.number}"
    if state.delivery.landed:
        return TaskStatus("over", reason or "", command="vibe-racer clean")
    if state.delivery.refusal:
        return TaskStatus("over", reason or "", command=f"once that is mended, {_land_again(task)}")
    brief = task.shown(BRIEF) if task.place == "worktree" else None
    if rest := _with_github(task, reason or "The race is over"):
        return replace(rest, file=brief, notes=[*state.evidence.proof, *rest.notes])
    return TaskStatus("over", reason or "The race is over", brief, command, list(state.evidence.proof))


def _errand(task: Task) -> str | None:
    """What the operator has asked for that the next drive does, wherever the task is."""
    delivery = task.state.delivery
    if task.place in ("checkout", "archive") or task.state.stage == "dropped":
        return None
    if delivery.landing:
        return f"The next drive lands it, unless you run `vibe-racer stop {task.number}`"
    if delivery.sync or (delivery.unchecked_merge and task.step):
        return "The next drive syncs it"
    return "Your note is waiting" if revising.author_for(task, inbox.waiting(task)) else None


def _resting(task: Task) -> TaskStatus:
    state = task.state
    errand = _errand(task)
    if task.is_over and not errand:
        return _over(task)
    if task.held_in:
        return _held(task, task.held_in)
    if errand:
        reason = ". ".join(part.rstrip(".") for part in (_why_halted(task), errand) if part)
        return TaskStatus("ready", reason, None, "vibe-racer drive")
    if state.stage == "error":
        reason = state.position.error_message or "No reason was recorded"
        return TaskStatus(
            "error", reason, task.shown("state.yml"), f"vibe-racer drive -t {task.number} --retry"
        )
    if state.base.after and not merged_base(task):
        return TaskStatus("queued", f"Starts when task {int(state.base.after[:4])} has landed")
    if task.place == "branch":
        return TaskStatus("ready", "Its worktree will be rebuilt", None, "vibe-racer drive")
    if stop := stops.current(task):
        rest = _at_stop(task, stop)
        return replace(rest, notes=[*_delivery_notes(task), *rest.notes])
    return TaskStatus("ready", _why_halted(task) or "Not running", None, "vibe-racer drive")


def _with_cancel(task: Task, rest: TaskStatus) -> TaskStatus:
    """A Cancel holds at a stop too, so it is said there."""
    halted = task.records.load(Halted) if rest.kind in ("ready", "pit_stop", "paused", "queued") else None
    if not (halted and halted.cancelled):
        return rest
    if rest.kind == "ready":
        return replace(rest, reason=halted.message)
    return replace(rest, reason=f"{halted.message.rstrip('.')}. {rest.reason}")


def at_rest(task: Task) -> TaskStatus:
    """What the task will wait for once its holder, who is asking, lets go of it."""
    try:
        return _with_cancel(task, _resting(task))
    except Problem as problem:
        return TaskStatus("broken", str(problem), is_fault=True)


def of(task: Task | Broken) -> TaskStatus:
    if isinstance(task, Broken):
        return TaskStatus("orphan" if task.is_orphan else "broken", task.cause, is_fault=not task.is_orphan)
    return _in_motion(task) or at_rest(task)
