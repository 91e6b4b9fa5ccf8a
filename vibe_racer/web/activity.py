"""A task's transcript in pieces: its end at first, and then whatever has been added."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace

from vibe_racer.tasks.task import Folder
from vibe_racer.tasks.transcript import Event
from vibe_racer.text import printable

_WINDOW_BYTES = 1 << 20  # more than the longest event
_MAX_EVENTS = 300
_MAX_TEXT = 4000


@dataclass(frozen=True)
class Piece:
    events: list[Event]
    end: int
    """Where the next piece begins."""
    has_earlier: bool = False


def _event(line: bytes) -> Event | None:
    with suppress(ValueError, TypeError):  # a line that a crash, or the window, cut short
        event = Event(**json.loads(line))
        text = printable(event.text).strip()
        return replace(event, text=text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT] + "…")
    return None


def since(task: Folder, position: int = 0) -> Piece:
    try:
        with (task.private / "transcript.jsonl").open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            start = file.seek(min(max(position, size - _WINDOW_BYTES, 0), size))
            *lines, unfinished = file.read(size - start).split(b"\n")
    except FileNotFoundError:
        return Piece([], 0)
    events = [event for line in lines[-_MAX_EVENTS:] if (event := _event(line))]
    return Piece(events, size - len(unfinished), start > position or len(lines) > _MAX_EVENTS)
