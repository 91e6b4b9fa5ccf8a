"""The decision that a task waits for, as a form shows it, and settling it from a form's reply."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from vibe_racer import files
from vibe_racer.circuits.steps import BRIEF, SessionStep
from vibe_racer.documents import answering, questions
from vibe_racer.documents.scan import Document, scan
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.operations import approve
from vibe_racer.tasks import discovery, lock, status, stop_summary, stops, transitions
from vibe_racer.tasks.records import Holder
from vibe_racer.tasks.stops import Stop
from vibe_racer.tasks.task import Task
from vibe_racer.text import quoted

Choice = Literal["approve", "revise", "accept", "land"]
_WHEN_FINISHED: dict[Choice, str] = {
    "land": "adds the work to the base, as one commit",
    "revise": "reopens the task with your note",
}


class Stale(Problem):
    """The task is no longer as the form showed it. Nothing was written."""


class Refused(Problem):
    """The answers and ticks were written, but the decision does not count."""


@dataclass(frozen=True)
class Question:
    title: str
    explanation: str
    answer: str
    """Its Markdown, as it was typed."""
    lines: range
    """Of the answer, from its label on. The file's first line is 0."""


@dataclass(frozen=True)
class Item:
    text: str
    ticked: bool
    line: int


@dataclass(frozen=True)
class Desk:
    file: str | None
    """The document that holds the questions, the items and the marker. A finished task has none."""
    documents: dict[str, str]
    """The texts to read, by name, in the order to read them."""
    questions: list[Question]
    items: list[Item]
    choices: dict[Choice, str]
    """The best first, each with what it does."""
    fingerprint: str
    """Changes with the documents, the task's place on its track, and its branch."""
    takes_note: bool = False
    """Whether a lap follows an approval, to read a note that comes with it."""


@dataclass(frozen=True)
class Reply:
    """Questions and items go by their index in the desk. Those that are left out stay as they are."""

    fingerprint: str
    answers: Mapping[int, str] = field(default_factory=dict)
    ticks: Mapping[int, bool] = field(default_factory=dict)
    approves: bool = False
    note: str = ""
    """For the next lap. It is only kept with an approval."""
    delivers: bool = False
    """Whether the caller goes on to accept, land or publish the work. None of those reads a note."""


def document(task: Task, name: str) -> str | None:
    """One of the task's documents, unless it is a link: an agent could point one at any file."""
    path = task.folder / name
    return files.read_text(path) if path.is_file() and not path.is_symlink() else None


def _as_typed(source: str) -> str:
    """An answer that would have changed the file's layout stands there as a quotation."""
    typed = "\n".join(line[2:] for line in source.split("\n")[1:-1])
    return typed if quoted(typed) == source else source


def _questions(text: Document) -> list[Question]:
    return [
        Question(
            answer.question,
            answering.explanation(text, answer),
            _as_typed(answering.source(text, answer)),
            answering.span(text, answer),
        )
        for answer in questions.answers(text)
    ]


def _choices(stop: Stop) -> dict[Choice, str]:
    found: dict[Choice, str] = {
        choice.action: choice.effect for choice in stop_summary.choices(stop) if choice.action != "drop"
    }
    if stop.step and stop.step.expects == "checklist":
        found["land"] = _WHEN_FINISHED["land"]
    return found


def _has_lap_ahead(stop: Stop) -> bool:
    task = stop.task
    if stop.step is None and task.state.position.pause_kind != "approval":
        return True  # the work that was held up goes on
    if stop.step and stops.unbuilt_milestones(task, stop.step):
        return True
    stage = task.state.stage_on_track
    later = [step for step in task.circuit.later(stage) if not step.only_when_sent_back]
    return any(isinstance(step, SessionStep) for step in [task.circuit.step(stage), *later])


def _fingerprint(task: Task, documents: Mapping[str, str]) -> str:
    tip = peek.commit_of(task.project.top, task.branch)
    facts = (task.state.stage, task.state.ledger.steps, tip, sorted(documents.items()))
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def _at(task: Task, stop: Stop) -> Desk:
    if (task.folder / stop.file).is_symlink():
        raise Problem(f"{task.shown(stop.file)} is a link. Put the document itself in its place.")
    texts = {name: document(task, name) for name in stop_summary.to_read(stop)}
    documents = {name: text for name, text in texts.items() if text is not None}
    documents[stop.file] = stop.document.text
    # A tick of the marker changes nothing that there is to read.
    unticked = stop.document.with_ticks(stop.markers, False)
    asks = stop.step is not None and stop.step.expects == "answers"
    return Desk(
        file=stop.file,
        documents=documents,
        questions=_questions(stop.document) if asks else [],
        items=[Item(box.text, box.ticked, box.line) for box in stop.items],
        choices=_choices(stop),
        fingerprint=_fingerprint(task, documents | {stop.file: unticked}),
        takes_note=_has_lap_ahead(stop),
    )


def of(task: Task) -> Desk | None:
    """None unless the task is at a pit stop, paused or finished. It only reads, and takes no lock."""
    if task.place not in ("worktree", "checkout"):
        return None
    if task.state.stage == "done":
        brief = document(task, BRIEF)
        documents = {BRIEF: brief} if brief else {}
        return Desk(None, documents, [], [], dict(_WHEN_FINISHED), _fingerprint(task, documents))
    stop = stops.current(task)
    return _at(task, stop) if stop else None


def _filled_in(stop: Stop, desk: Desk, reply: Reply) -> str:
    """The stop's file, with the reply's ticks and answers."""
    if set(reply.answers) - set(range(len(desk.questions))) or set(reply.ticks) - set(range(len(desk.items))):
        raise Problem("The reply names a question or an item that this stop does not have.")
    text = stop.document
    for ticked in (True, False):  # a tick moves no line, so the stop's boxes still hold
        boxes = [stop.items[index] for index, wanted in reply.ticks.items() if wanted == ticked]
        text = scan(text.with_ticks(boxes, ticked))
    for index, typed in reply.answers.items():
        text = answering.with_answer(text, index, typed)
    files.decode(text.text.encode(errors="replace"), f"With these answers, {stop.file}")
    return text.text


def _for_a_form(task: Task, file: str, refusal: str) -> str:
    """A form has no paths, and its questions and items go by their words."""
    path = str(task.shown(file))
    return re.sub(rf"{re.escape(path)}:\d+: (?=no answer to|still open)", "", refusal).replace(path, file)


def settle_held(task: Task, reply: Reply) -> None:
    """Write a reply's answers and ticks, and approve if it says so. The caller holds the task."""
    stop = stops.current(task)
    desk = _at(task, stop) if stop else of(task)
    if desk is None or desk.fingerprint != reply.fingerprint:
        raise Stale(f"Task {task.number} has changed since it was shown, so nothing was saved or approved.")
    if stop:
        filled_in = _filled_in(stop, desk, reply)
        task.edit(stop.file, stop.document.text, filled_in)
        if task.read(stop.file) != filled_in:
            raise Problem(f"{stop.file} was edited at that moment. Both edits are in it. Read it again.")
    is_unread = reply.delivers or (reply.approves and not desk.takes_note)
    if is_unread and reply.note.strip():
        raise Refused("No lap follows to read your note. Send it back instead, or clear the note.")
    if not reply.approves:
        return
    try:
        approve.tick_marker(task)
    except Problem as problem:
        raise Refused(_for_a_form(task, desk.file or "", str(problem))) from None
    if note := reply.note.strip():
        task.apply(transitions.with_note, note)
        task.save()


def settle(found: Task, reply: Reply) -> Task:
    """The same, for a task that nobody holds. After an approval it is ready to be driven."""
    rest = status.of(found)
    # Taking the lock would wipe out the trace of a holder that died, which the next drive needs.
    if rest.kind in ("broken", "held", "running") or found.records.has(Holder):
        raise Problem("\n  ".join([f"Task {found.number} cannot be settled now: {rest.reason}", *rest.notes]))
    with lock.hold(found):
        task = discovery.by_name(found.project, found.name)
        settle_held(task, reply)
    return task
