"""Notes from the operator that wait for a lap. Anyone can post one, without the task's lock."""

import time
from dataclasses import dataclass

from vibe_racer import secrets
from vibe_racer.tasks.store import Record
from vibe_racer.tasks.task import Folder


@dataclass(frozen=True)
class Note(Record):
    FILE = "inbox"
    key: str
    text: str
    is_about_code: bool = False
    """Even if the task is at a document that came after the code, such as its checklist."""


def post(task: Folder, text: str, *, is_about_code: bool = False) -> None:
    note = Note(str(time.time_ns()), secrets.mask(text), is_about_code)
    task.records.save(note, note.key)


def waiting(task: Folder) -> list[Note]:
    """Oldest first."""
    paths = sorted((task.private / Note.FILE).glob("*.json"))
    return [note for path in paths if (note := task.records.load(Note, path.stem))]


def remove(task: Folder, notes: list[Note]) -> None:
    """Only once what they say is saved somewhere else."""
    for note in notes:
        task.records.path(Note, note.key).unlink(missing_ok=True)
