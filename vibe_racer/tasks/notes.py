"""The operator's notes that a lap has answered. They hold for the rest of the task.

A note leaves the inbox only after an answer that has seen it is saved, so no kill can lose it.
"""

from dataclasses import dataclass, replace

from vibe_racer.tasks import inbox, transitions
from vibe_racer.tasks.inbox import Note
from vibe_racer.tasks.state import State
from vibe_racer.tasks.store import Record
from vibe_racer.tasks.task import Folder, Task


@dataclass(frozen=True)
class Answered(Record):
    FILE = "notes"
    WHOLE = "by_key"
    by_key: dict[str, str]


def _answered(task: Folder) -> dict[str, str]:
    return (task.records.load(Answered) or Answered({})).by_key


def given(task: Folder) -> list[str]:
    """Oldest first."""
    return [text for _, text in sorted(_answered(task).items())]


def _with_line(state: State, entry: str) -> State:
    """It counts as no step: the session's answer, and the check of its work, belong to the one in hand."""
    ledger = transitions.noted(state, entry).ledger
    if ledger.history[-1] in state.ledger.history:  # given again, after a kill
        return state
    return replace(state, ledger=replace(ledger, steps=state.ledger.steps))


def put_in_history(task: Task, session: str, note: Note) -> None:
    task.apply(_with_line, f"{session}: the operator's note: {note.text}")
    task.save()


def settle(task: Folder, keys: list[str]) -> None:
    """Move the notes with these keys out of the inbox."""
    if answered := [note for note in inbox.waiting(task) if note.key in keys]:
        task.records.save(Answered(_answered(task) | {note.key: note.text for note in answered}))
        inbox.remove(task, answered)
