"""Comments on lines of a task's diff or documents. They are collected, and go back as one revision."""

import hashlib
import time
from dataclasses import dataclass, replace
from typing import Literal

from vibe_racer import secrets
from vibe_racer.errors import Problem
from vibe_racer.tasks.store import Record
from vibe_racer.tasks.task import Folder
from vibe_racer.text import one_line, printable, quoted

Where = Literal["document", "code", "removed"]
"""A paragraph of a document, a line of the code as it is, or a line that the task removed."""
MAX_COMMENTS = 200
MAX_TEXT = 10_000
_MAX_QUOTE = 1000


@dataclass(frozen=True)
class Comment(Record):
    FILE = "comments"
    where: Where
    path: str
    line: int
    quote: str
    """What stood there when the comment was written. The file may have changed since."""
    text: str
    key: str = ""

    @property
    def mark(self) -> str:
        """By which a form says that it showed this comment, with these words."""
        return hashlib.sha256(ascii((self.key, self.text)).encode()).hexdigest()[:12]

    @property
    def place(self) -> str:
        if self.where == "removed":
            return f"{self.path}, removed line {self.line}"
        return f"{self.path}, line {self.line}"


def collected(task: Folder) -> list[Comment]:
    """Oldest first."""
    paths = sorted((task.private / Comment.FILE).glob("*.json"))
    return [comment for path in paths if (comment := task.records.load(Comment, path.stem))]


def save(task: Folder, comment: Comment) -> Comment:
    """One with the key of an earlier comment takes its place. It needs no lock: each is a file of its own."""
    text = comment.text.replace("\r\n", "\n").strip()
    if not text:
        raise Problem("The comment is empty.")
    if len(text) > MAX_TEXT:
        raise Problem(f"A comment can have {MAX_TEXT:,} characters, and this one has {len(text):,}.")
    keys = [other.key for other in collected(task)]
    if comment.key not in keys and len(keys) >= MAX_COMMENTS:
        raise Problem(f"A revision can have {MAX_COMMENTS} comments. Send these first.")
    kept = replace(
        comment,
        path=one_line(comment.path, 500),
        quote=secrets.mask(comment.quote[: 2 * _MAX_QUOTE])[:_MAX_QUOTE],
        text=secrets.mask(printable(text)),
        key=comment.key if comment.key in keys else str(time.time_ns()),
    )
    task.records.save(kept, kept.key)
    return kept


def remove(task: Folder, keys: list[str]) -> None:
    for comment in collected(task):
        if comment.key in keys:
            task.records.path(Comment, comment.key).unlink(missing_ok=True)


def as_feedback(note: str, comments: list[Comment]) -> str:
    """The operator's note, and then each comment under a quotation of its place."""
    parts = [note.strip()]
    for comment in sorted(comments, key=lambda comment: (comment.path, comment.line)):
        parts += [f"On {comment.place}:", quoted(comment.quote), comment.text]
    return "\n\n".join(filter(None, parts))
