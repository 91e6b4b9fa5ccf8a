"""Who or what a task waits for."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from vibe_racer.documents import questions
from vibe_racer.documents.table import read_table
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.tasks import lock, stops
from vibe_racer.tasks.task import BRIEF, PLAYBOOK, Broken, Folder, Task
from vibe_racer.text import one_line

Kind = Literal[
    "pit_stop", "paused", "error", "broken", "held", "orphan", "running", "ready", "queued", "over"
]
_ASKS = {
    "objective": "Write or check the objective",
    "answers": "Check the answers",
    "sign_off": "Sign off the plan",
    "review": "Read the QA report. To have something fixed, use `vibe-racer revise`",
    "checklist": "Work through the checklist",
}
_MERGEABLE = (b"fine_tuning", b"need_decision", b"done")


@dataclass(frozen=True)
class Standing:
    kind: Kind
    reason: str = ""
    file: Path | None = None
    command: str = ""
    notes: list[str] = field(default_factory=list)
    is_fault: bool = False
    """The operator tried to move the task, or must repair it."""
    refused: stops.Stop | None = None
    """Where a tick must be taken back."""

    @property
    def headline(self) -> str:
        return f"{self.reason.rstrip('.')}." + (f" Open {self.file}" if self.file else "")


def merged_base(task: Task) -> str | None:
    """The base, or its upstream, once it holds the task that this one waits for."""
    top, awaited = task.project.top, Folder(task.project, task.state.after or "")
    for base in peek.with_upstream(top, task.state.base_branch or task.project.base_branch):
        lines = (peek.read_blobs(top, [f"{base}:{awaited.plan_dir}/state.yml"])[0] or b"").splitlines()
        finished = any(line.split()[:2] == [b"stage:", stage] for line in lines for stage in _MERGEABLE)
        if finished or peek.ask(top, "merge-base", "--is-ancestor", awaited.branch, base) is not None:
            return base
    return None


def progress(task: Task) -> str:
    try:
        rows = read_table(task.read(PLAYBOOK), PLAYBOOK).rows if task.has(PLAYBOOK) else []
    except Problem:
        return ""
    return f"{sum(row.status == 'done' for row in rows)}/{len(rows)} milestones" if rows else ""


def _held(task: Task, place: Path) -> Standing:
    git = f"git -C {shlex.quote(str(place))}"
    commands = [f"{git} switch {shlex.quote(task.project.base_branch)}"]
    if peek.ask(place, "status", "--porcelain", "--", f":(literal){task.plan_dir}"):
        folder = shlex.quote(task.plan_dir)
        commands[:0] = [
            f"{git} add -- {folder}",
            f'{git} commit -m "Save the edits to task {task.number}" -- {folder}',
        ]
    reason = f"Its branch is checked out in {place}. Free it with these commands"
    return Standing("held", reason, None, "vibe-racer drive", commands, is_fault=True)


def _at_stop(task: Task, stop: stops.Stop) -> Standing:
    kind: Kind = "pit_stop" if stop.step else "paused"
    file, drive = task.shown(stop.file), "vibe-racer drive"
    if stop.ticked and stop.faults:
        return Standing(kind, "The tick is refused", file, drive, stop.faults, is_fault=True, refused=stop)
    if stop.ticked or stop.is_automatic:
        return Standing("ready", "Its box is ticked" if stop.ticked else "Goes on by itself", file, drive)
    if miss := stop.near_miss:
        return Standing(kind, miss, file, drive, is_fault=True)
    reason = _ASKS[stop.step.expects or "review"] if stop.step else task.state.operator_reason or "Paused"
    if stop.step and stop.step.expects == "answers" and (rounds := questions.rounds(stop.document.text)):
        reason += f" to the follow-up questions at the end (round {rounds} of {questions.MAX_ROUNDS})"
    return Standing(kind, one_line(reason, 500), file, f'tick "{stop.label}", then {drive}', stop.notes)


def _in_motion(task: Task) -> Standing | None:
    if task.place != "worktree":
        return None
    if lock.is_live(task):
        doing = task.recall("doing").get("text") or task.state.stage
        return Standing("running", doing, None, f"vibe-racer log {task.number} --follow")
    if any(map(task.recall, ("pending", "journal", "live"))):
        reason = task.recall("halt").get("message") or "Its run died. Nothing is lost"
        return Standing("ready", reason, None, "vibe-racer drive")
    return None


def _over(task: Task) -> Standing:
    state = task.state
    if task.place != "worktree" or state.stage == "dropped":
        return Standing("over", state.verdict or state.stage)
    command = f"git merge {task.branch}, then vibe-racer clean"
    return Standing("over", state.verdict or "The race is over", task.shown(BRIEF), command)


def _resting(task: Task) -> Standing:
    state = task.state
    if task.is_over:
        return _over(task)
    if task.held_in:
        return _held(task, task.held_in)
    if state.stage == "error":
        reason = state.error_message or "No reason was recorded"
        return Standing(
            "error", reason, task.shown("state.yml"), f"vibe-racer drive -t {task.number} --retry"
        )
    if state.after and not merged_base(task):
        return Standing("queued", f"Starts when task {int(state.after[:4])} is merged")
    if task.place == "branch":
        return Standing("ready", "Its worktree will be rebuilt", None, "vibe-racer drive")
    if stop := stops.current(task):
        return _at_stop(task, stop)
    return Standing("ready", task.recall("halt").get("message") or "Not running", None, "vibe-racer drive")


def at_rest(task: Task) -> Standing:
    """For whoever holds the task."""
    try:
        return _resting(task)
    except Problem as problem:
        return Standing("broken", str(problem), is_fault=True)


def of(task: Task | Broken) -> Standing:
    if isinstance(task, Broken):
        return Standing("orphan" if task.is_orphan else "broken", task.cause, is_fault=not task.is_orphan)
    return _in_motion(task) or at_rest(task)
