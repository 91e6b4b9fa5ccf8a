"""The seam through which the engine shows its work, and the log that feeds it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from vibe_racer import secrets
from vibe_racer.tasks import transcript
from vibe_racer.tasks.pauses import NeedsOperator
from vibe_racer.tasks.records import Activity
from vibe_racer.tasks.task import Folder
from vibe_racer.tasks.transcript import Event

Listener = Callable[[Event], None]
_MAX_EVENT = 100_000


class Reporter(Protocol):
    def hear(self, event: Event) -> None:
        """One line of activity."""

    def show(self, title: str, text: str) -> None:
        """A document, which replaces an earlier one with that title."""

    def show_progress(self, fraction: float) -> None: ...

    def run_lap(self, name: str, work: Callable[[], None]) -> None:
        """Call `work` once, as a named unit. What it raises is raised."""


@dataclass(frozen=True)
class LineReporter:
    """For a command that works outside a flow: it has lines, and nowhere to show a document."""

    listener: Listener

    def hear(self, event: Event) -> None:
        self.listener(event)

    def show(self, title: str, text: str) -> None:
        pass

    def show_progress(self, fraction: float) -> None:
        pass

    def run_lap(self, name: str, work: Callable[[], None]) -> None:
        work()


@dataclass(frozen=True)
class TaskLog:
    """What is said of a task goes to its transcript and to the reporter, with secrets masked."""

    task: Folder
    reporter: Reporter

    def say(self, kind: str, text: str) -> None:
        event = Event(self.task.number, kind, secrets.mask(text[:_MAX_EVENT]))
        transcript.append(self.task, event)
        self.reporter.hear(event)

    def announce(self, kind: str, text: str) -> None:
        """Say it, and let `pitwall` show it."""
        self.task.records.save(Activity(text))
        self.say(kind, text)

    def show(self, title: str, text: str) -> None:
        self.reporter.show(title, text)

    def lap[Result](self, name: str, work: Callable[[], Result]) -> Result:
        """Do `work` as one named unit of the flow. Needing the operator is no failure of that unit."""
        results: list[Result] = []
        needs: list[NeedsOperator] = []

        def announced() -> None:
            self.announce("lap", name)
            try:
                results.append(work())
            except NeedsOperator as need:
                needs.append(need)

        self.reporter.run_lap(name, announced)
        if needs:
            raise needs[0]
        return results[0]


SILENT = LineReporter(lambda event: None)
"""For work that nobody is watching. What it says still goes to the task's transcript."""
