"""Showing sessions as they run: a stream of lines, or a live board when tasks run side by side."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from vibe_racer.cli import output
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.transcript import Event
from vibe_racer.text import one_line, printable

_LOOKS = {
    "lap": ("▶ ", "bold cyan"),
    "text": ("  ", ""),
    "tool": ("  · ", "dim"),
    "denied": ("  ✗ ", "yellow"),
    "warning": ("  ! ", "yellow"),
    "limit": ("  ! ", "yellow"),
    "error": ("  ! ", "red"),
    "summary": ("  ✓ ", "green"),
    "info": ("  ", "dim"),
    "rest": ("■ ", "bold"),
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        self.quiet = True
        output.discard_rest(sys.stdout)


_console = _Console(soft_wrap=True, highlight=False)


def has_reader() -> bool:
    """False once a line has met a closed pipe."""
    return not _console.quiet


def line(event: Event, *, numbered: bool = False) -> None:
    mark, style = _LOOKS[event.kind]
    text = one_line(event.text, 160) if event.kind == "tool" else printable(event.text.strip())
    prefix = f"[{event.task}] " if numbered else ""
    _console.print(Text(prefix + mark + text.replace("\n", f"\n{prefix}    "), style))


@dataclass
class _Row:
    title: str
    lap: str = "starting"
    activity: str = ""
    since: float = field(default_factory=time.monotonic)


class Display:
    def __init__(self, tasks: list[Task], *, side_by_side: bool) -> None:
        self._numbered = side_by_side
        self._titles = {task.number: task.state.title for task in tasks}
        self._rows: dict[int, _Row] = {}
        self._live = (
            Live(self, console=_console, transient=True) if side_by_side and _console.is_terminal else None
        )

    def __rich__(self) -> Table:
        board = Table("Task", "Lap", "Time", "Now", box=None, expand=True)
        for number, row in sorted(self._rows.copy().items()):
            cells = (
                f"{number} {one_line(row.title, 30)}",
                row.lap,
                f"{time.monotonic() - row.since:.0f} s",
                row.activity,
            )
            board.add_row(*(Text(cell, no_wrap=True, overflow="ellipsis") for cell in cells))
        return board

    def hear(self, event: Event) -> None:
        if event.kind in ("rest", "error"):
            return  # the command reports these, with the next step
        if self._live:
            row = self._rows.setdefault(event.task, _Row(self._titles.get(event.task, "")))
            row.activity = one_line(event.text, 60)
            if event.kind == "lap":
                row.lap = one_line(event.text, 30)
                row.since = time.monotonic()
        if not self._live or event.kind not in ("text", "tool", "info", "lap"):
            line(event, numbered=self._numbered)

    @contextmanager
    def aside(self, number: int) -> Iterator[None]:
        """To print about a task that has come to rest."""
        self._rows.pop(number, None)
        if self._live:
            self._live.stop()
        yield
        if self._live:
            self._live.start()

    @contextmanager
    def shown(self) -> Iterator[None]:
        if self._live:
            self._live.start()
        try:
            yield
        finally:
            if self._live:
                self._live.stop()
