"""What the top of a task's page says: where the task is, and what it waits for."""

from dataclasses import dataclass
from functools import cached_property

from vibe_racer.circuits.steps import PitStop
from vibe_racer.errors import Problem
from vibe_racer.flows.records import Wanted
from vibe_racer.flows.server import address
from vibe_racer.flows.server.web_address import task_path
from vibe_racer.operations import desk as desks
from vibe_racer.operations import overview
from vibe_racer.operations.desk import Desk
from vibe_racer.operations.overview import Row
from vibe_racer.tasks import inbox, status
from vibe_racer.tasks.records import FlowRunId
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line
from vibe_racer.web import track
from vibe_racer.web.evidence import Evidence

_HEADINGS = {
    "pit_stop": "Pit stop",
    "paused": "Paused",
    "error": "A lap failed",
    "broken": "It needs a repair",
    "held": "Its branch is in use",
    "running": "Running",
    "ready": "Not running",
    "queued": "Queued",
}


def is_fault(row: Row) -> bool:
    return row.status.is_fault or row.status.kind == "error" or bool(refusal(row))


def is_starting(row: Row) -> bool:
    return row.status.kind in ("ready", "error") and row.task.records.has(Wanted)


def refusal(row: Row) -> str:
    """Why the last landing or sync was given up, while the task still rests there."""
    is_resting = row.status.kind in ("pit_stop", "paused", "over") and row.group != "finished"
    return (row.task.state.delivery.refusal or "") if is_resting and isinstance(row.task, Task) else ""


def _doing(task: Task, activity: str) -> str:
    """Until a lap has said what it does, the status has only the name of the stage."""
    if activity != task.state.stage:
        return activity
    return track.label(task.step) if task.step and not isinstance(task.step, PitStop) else "Getting ready"


def reason(row: Row) -> str:
    """Where a label says that already, the builder's own line about the change."""
    if is_starting(row):
        return "Handed to the worker"
    if why := refusal(row):
        return why
    if row.status.kind == "running" and isinstance(row.task, Task):
        return _doing(row.task, row.status.reason)
    if row.status.reason in (row.verdict, "dropped", "done"):
        return (row.task.state.change.subject or "") if isinstance(row.task, Task) else ""
    return row.status.reason


@dataclass
class Situation:
    task: Task
    row: Row
    desk: Desk | None = None
    problem: str | None = None
    """Why the decision cannot be shown."""

    @property
    def path(self) -> str:
        return task_path(self.task)

    @property
    def is_moving(self) -> bool:
        return self.row.status.kind in ("running", "ready") or is_starting(self.row)

    @property
    def is_fault(self) -> bool:
        return is_fault(self.row) or bool(self.problem)

    @property
    def is_review(self) -> bool:
        """Whether the decision is about the code."""
        state = self.task.state
        judged = state.position.pause_kind in ("verdict", "expectations", "checks")
        approves_code = state.position.pause_kind == "approval" and self.row.standing.size.files > 0
        return self.desk is not None and (status.is_built(state) or judged or approves_code)

    @property
    def has_landed_early(self) -> bool:
        """With its checklist still open."""
        return self.row.has_landed and self.row.status.kind == "pit_stop"

    @property
    def _landing(self) -> str:
        is_recorded = self.has_landed_early and self.task.state.delivery.landed
        return status.landed_in_words(self.task) if is_recorded else ""

    @property
    def heading(self) -> str:
        if is_starting(self.row):
            return "Starting"
        if why := refusal(self.row):
            return why.partition(". ")[0]
        if self.has_landed_early:
            return "Landed"
        if self.row.status.kind != "over":
            return _HEADINGS[self.row.status.kind]
        if self.row.group == "finished":
            return "Landed" if self.row.has_landed else self.task.state.stage.capitalize()
        if self.row.group == "waiting":
            return "Its pull request is open"
        return "Ready to land" if self.row.group == "ready to land" else "Finished, and not landed"

    @property
    def reason(self) -> str:
        if self.problem:
            return self.problem
        if why := refusal(self.row):
            return why.partition(". ")[2]
        if self.has_landed_early:
            return f"{self._landing} {reason(self.row)}".strip()
        return reason(self.row)

    def notes(self, evidence: Evidence | None) -> list[str]:
        """Those that neither the headline nor the evidence beside them has."""
        if self.problem:  # they may quote the file that is refused
            return []
        beside = [refusal(self.row), self._landing, *(evidence.lines if evidence else [])]
        return [note for note in self.row.status.notes if note not in beside]

    @cached_property
    def waiting_notes(self) -> list[str]:
        return [one_line(note.text, 300) for note in inbox.waiting(self.task)]

    @property
    def progress(self) -> str:
        return self.row.progress

    @cached_property
    def points(self) -> list[track.Point]:
        return track.points(self.task.state)

    @property
    def links(self) -> dict[str, str]:
        found = {}
        at = address.known()
        if at and (run := self.task.records.load(FlowRunId)):
            found["Prefect run"] = f"{at.ui}/runs/flow-run/{run.id}"
        known = self.row.pull
        if known and known.url.startswith(("https://", "http://")):
            found["Pull request"] = known.url
        return found

    @property
    def mark(self) -> str:
        """While this stays the same, a page that is open needs only its head and its activity renewed."""
        fingerprint = self.desk.fingerprint if self.desk else ""
        return f"{self.heading} {self.row.group} {fingerprint} {len(self.waiting_notes)}"


def of(task: Task) -> Situation:
    row = overview.row(task)
    if row.status.kind not in ("pit_stop", "paused", "over") or row.group == "finished":
        return Situation(task, row)
    try:
        return Situation(task, row, desks.of(task))
    except Problem as problem:
        return Situation(task, row, problem=str(problem))
