"""What a session is told: its persona, the project's context and the task's documents."""

from collections.abc import Iterable
from typing import Any

from vibe_racer import prompts
from vibe_racer.circuits.steps import MilestonesStep
from vibe_racer.prompts import Attachment
from vibe_racer.sessions.system_prompt import MAX_DOCUMENT, System, SystemPrompt, attach
from vibe_racer.tasks import undone
from vibe_racer.tasks.session_records import UntouchedPrompt
from vibe_racer.tasks.work_records import LastError, OperatorLines
from vibe_racer.workspace.worktree import Worktree

_MAX_TOGETHER = 240_000
_MAX_OWN_LINES = 100


class Briefing:
    def __init__(self, worktree: Worktree) -> None:
        self._worktree = worktree
        self._task = worktree.task
        self._project = worktree.task.project
        self._system = SystemPrompt(worktree)
        self.folder = f"{self._project.settings.plans_dir}/{self._task.name}"
        """The task's folder, as a session names it."""

    def generated(self, name: str, text: str) -> Attachment:
        """Text that is in no file of the worktree."""
        return attach(self._task, name, text)

    def documents(self, names: Iterable[str]) -> list[Attachment]:
        """Those that exist. What does not fit is given by its path."""
        found = []
        room = _MAX_TOGETHER
        for name in filter(self._task.has, dict.fromkeys(names)):
            text = self._task.read(name).removeprefix("\ufeff").replace("\r\n", "\n")
            if len(text) <= min(room, MAX_DOCUMENT):
                room -= len(text)
                found.append(Attachment(f"{self.folder}/{name}", text))
            else:
                found.append(Attachment(f"{self.folder}/{name}", None))
        return found

    def system(
        self, seat: str | None, names: Iterable[str], *, shell: bool, attended: bool = False
    ) -> System:
        """Holds what does not change during a lap, so that the model's cache can serve it."""
        return self._system.render(seat, self.documents(names), shell=shell, attended=attended)

    def for_builders(self, seat: str | None, specifications: Iterable[str]) -> System:
        """The same bytes for the milestones and the laps after them, so that all share one cache entry."""
        rules = ""
        if self._task.circuit.of_kind(MilestonesStep):
            checks = self._project.settings.commands.checks
            rules = prompts.render("laps/_milestone_rules", folder=self.folder, checks=checks)
        documents = self.documents(specifications)
        return self._system.render(seat, documents, shell=True, attended=False, standing=rules)

    def note_if_untouched(self, system: System, step: MilestonesStep) -> None:
        """Call it before each milestone's session, with what `for_builders` gave."""
        task = self._task
        has_built = step.lap_name in task.state.ledger.spend
        follows_a_builder = any(other.changes_code for other in task.circuit.earlier(step.name))
        if not (has_built or follows_a_builder or task.records.has(UntouchedPrompt)):
            task.records.save(UntouchedPrompt(system.digest))

    def untouched(self, seat: str, specifications: Iterable[str]) -> System | None:
        """The builders' system prompt, if not a byte of it can be theirs. A reviewer may then share it."""
        first = self._task.records.load(UntouchedPrompt)
        if first is None:
            return None
        system = self.for_builders(seat, specifications)
        return system if system.digest == first.digest else None

    def _handover(self) -> list[Attachment]:
        """As a document, so that a conversation which has it already is not sent it again."""
        notes = self._task.state.handover.notes
        if not notes.keys() - {"operator"}:
            return []
        return [Attachment("the handover of earlier sessions", prompts.render("laps/_notes", notes=notes))]

    def prompt(
        self,
        template: str,
        title: str,
        attached: Iterable[Attachment] = (),
        *,
        with_handover: bool = True,
        **values: Any,
    ) -> str:
        """A lap's template, with what every lap is told and with `values`."""
        task = self._task
        state = task.state
        error = task.records.load(LastError)
        own = task.records.load(OperatorLines) or OperatorLines({})
        own_lines = [line for lines in own.by_document.values() for line in lines if line]
        shared = {
            "title": title[:1].upper() + title[1:],
            "number": task.number,
            "task_title": state.title,
            "folder": self.folder,
            "attached": [*attached, *self._handover()] if with_handover else list(attached),
            "instructions": "",
            "note": state.wishes.note,
            "revising": state.wishes.revising,
            "own_lines": own_lines[:_MAX_OWN_LINES],
            "last_error": error.message if error and error.steps == state.ledger.steps else None,
            "checks": self._project.settings.commands.checks,
            "base_commit": (state.base.commit or "HEAD")[:12],
            "tolerated": state.evidence.tolerated,
            "auto": state.wishes.auto,
            "unread": state.progress.unread,
            "earlier_notes": state.handover.notes.get("operator", ()),
            "undone": [undone.as_line(item) for item in state.handover.undone],
        }
        return prompts.render(f"laps/{template}", **shared | values)
