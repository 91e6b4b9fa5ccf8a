"""What the file of a pit stop or a pause says: whether it is ticked, and whether that tick can stand."""

from dataclasses import dataclass
from functools import cached_property

from vibe_racer.circuits.execution import trailing_operator_rows
from vibe_racer.circuits.steps import OPERATOR, PLAYBOOK, MilestonesStep, PitStop, Step
from vibe_racer.documents import markers, pause, qa_verdict, questions
from vibe_racer.documents.scan import Box, Document, scan
from vibe_racer.documents.table import TableError, read_table
from vibe_racer.errors import Problem
from vibe_racer.tasks import milestone_costs, old_files, undone
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line, plural

NOTHING_VERIFIED = "No checks are configured (`commands.validate`), so nothing was verified by the pipeline."


def pause_file(task: Task, stage: str) -> str:
    """Where a pause is written, by the stage at which the task will go on."""
    return PLAYBOOK if isinstance(task.circuit.step(stage), MilestonesStep) else OPERATOR


def unbuilt_milestones(task: Task, step: Step) -> list[str]:
    """The agent's rows that are open although the task, at `step`, has been through the execution lap."""
    builders = [other for other in task.circuit.earlier(step.name) if isinstance(other, MilestonesStep)]
    if not any(builder.lap_name in task.state.ledger.spend for builder in builders):
        return []
    try:
        rows = read_table(task.read(PLAYBOOK), PLAYBOOK).rows
    except TableError:  # by now the playbook is a record, which the operator may rewrite
        return []
    return [row.label for row in rows if row.status != "done" and not row.operator]


@dataclass
class Stop:
    task: Task
    step: PitStop | None
    """None at a pause."""
    file: str
    document: Document
    markers: list[Box]
    items: list[Box]
    """The operator's checklist."""
    start: int = 0

    def _at(self, line: int, message: str) -> str:
        return f"{self.task.shown(self.file)}:{line + 1}: {message}"

    @property
    def ticked(self) -> bool:
        return bool(self.markers and self.markers[-1].ticked)

    @property
    def open_items(self) -> list[Box]:
        return [box for box in self.items if not box.ticked]

    @property
    def label(self) -> str:
        return markers.advance_text(self.step.marker) if self.step else markers.RESUME

    @property
    def near_miss(self) -> str | None:
        miss = markers.near_miss(self.document, self.markers, self.label, self.start)
        return self._at(*miss) if miss else None

    @cached_property
    def faults(self) -> list[str]:
        """Why a tick would be refused."""
        found = [self._at(box.line, f"still open: {one_line(box.text, 200)}") for box in self.open_items]
        expects = self.step.expects if self.step else None
        if expects == "answers":
            found += [self._at(*blank) for blank in questions.unanswered(self.document)]
        if expects == "objective" and self._is_empty:
            found.append(self._at(0, "the objective is empty. Say what you want done."))
        if self.file == PLAYBOOK and expects != "review":
            found += self._table_faults(expects == "sign_off")
        return found

    @property
    def _is_empty(self) -> bool:
        return not questions.prose(scan(markers.without_completion(self.document.text)).plain)

    def _table_faults(self, signing_off: bool) -> list[str]:
        try:
            rows = read_table(self.document.text, self.task.shown(self.file)).rows
        except TableError as error:
            return [str(error)]
        reason = "is yours, and no milestone follows it. Delete the row: merges and releases come later."
        trailing = trailing_operator_rows(rows) if signing_off else []
        return [self._at(row.line, f"{row.label} {reason}") for row in trailing if row.status != "done"]

    @property
    def objections(self) -> list[str]:
        """At the review of finished work, what speaks against accepting it."""
        if not self.step or self.step.expects != "review":
            return []
        state = self.task.state
        found = []
        if qa_verdict.objects(state.review.summary or ""):
            found.append("QA would not merge this")
        checks = state.evidence.checks or {}
        if any(not passed and line not in state.evidence.tolerated for line, passed in checks.items()):
            found.append("The checks fail")
        if left := undone.still_open(state):
            found.append(f"{plural(len(left), 'thing')} left undone")
        return found

    @property
    def is_automatic(self) -> bool:
        state = self.task.state
        expects = self.step.expects if self.step else None
        if expects == "review":
            accepts = state.delivery.unattended and not (self.objections or state.evidence.expectations)
        else:
            accepts = state.wishes.auto and expects in ("objective", "answers", "sign_off")
        return bool(accepts and self.markers and not self.faults)

    @property
    def notes(self) -> list[str]:
        """What the operator should know before ticking."""
        rows = unbuilt_milestones(self.task, self.step) if self.step else []
        going_back = [f"Open in {PLAYBOOK}: {', '.join(rows)}. Your tick has that built and reviewed."]
        return [*(going_back if rows else []), *self._notes_of_undone_work, *self._notes_of_its_kind]

    @property
    def accepts_undone_work(self) -> bool:
        """Whether a tick here goes on without what was left undone. With a new row for it, it does not."""
        if self.step is None or self.step.expects not in ("review", "checklist"):
            return False
        return not unbuilt_milestones(self.task, self.step)

    @property
    def _notes_of_undone_work(self) -> list[str]:
        state = self.task.state
        lines = [line for line in undone.as_findings(state) if line not in state.review.findings]
        if lines and self.accepts_undone_work:
            lines.append(
                "Your tick goes on without that, and the task then ends as accepted, not as merge-ready."
            )
        return lines

    @property
    def _notes_of_its_kind(self) -> list[str]:
        expects = self.step.expects if self.step else None
        state = self.task.state
        if expects == "review":
            accepts = ["Your tick accepts the changed expectations."] if state.evidence.expectations else []
            return [*state.evidence.proof, *accepts, *state.review.risks]
        if expects != "sign_off":
            return list(state.review.findings)
        try:
            rows = read_table(self.document.text, self.file).rows
        except TableError as error:
            return [str(error)]
        notes = ["No operator gates."]
        if gates := [row.label for row in rows if row.operator]:
            notes = [f"Operator gates, where it will wait for you: {', '.join(gates)}."]
        if forecast := milestone_costs.forecast(self.task, len(rows) - len(gates)):
            notes.append(forecast)
        if not self.task.project.settings.commands.checks:
            notes.append(NOTHING_VERIFIED)
        return notes

    def set_ticks(self, boxes: list[Box], ticked: bool) -> None:
        self.task.edit(self.file, self.document.text, self.document.with_ticks(boxes, ticked))


def current(task: Task) -> Stop | None:
    """The stop at which the task waits, if it waits at one."""
    step = task.step
    if task.state.stage == "need_operator":
        step = None
        file = pause_file(task, task.state.stage_on_track)
    elif isinstance(step, PitStop):
        file = old_files.file_of_stop(step, task.state, task.has)
    else:
        return None
    if not task.has(file):
        raise Problem(
            f"{task.shown(file)} is missing. Restore it: git -C {task.folder} checkout HEAD -- {file}"
        )
    document = scan(task.read(file), task.shown(file))
    if step is None:
        if block := pause.last_block(document):
            return Stop(task, None, file, document, block.markers, block.items, block.lines.start)
        raise Problem(
            f"{task.shown(file)}:1: the `## Operator actions` block is gone, or inside a code fence. "
            "Restore it."
        )
    others = [other.marker for other in task.circuit.of_kind(PitStop) if other.marker != step.marker]
    items = (
        [box for box in document.boxes if not markers.is_marker(box)] if step.expects == "checklist" else []
    )
    return Stop(task, step, file, document, markers.find_advance(document, step.marker, others), items)
