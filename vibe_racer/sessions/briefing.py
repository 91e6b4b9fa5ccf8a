"""What a session is told: its persona, the project's context and the task's documents."""

import posixpath
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vibe_racer import files, prompts, secrets
from vibe_racer.agent import binary
from vibe_racer.git import peek
from vibe_racer.prompts import Attachment
from vibe_racer.tasks.work_records import LastError, OperatorLines
from vibe_racer.workspace.worktree import Worktree

_MAX_DOCUMENT = 120_000
_MAX_TOGETHER = 240_000
_MAX_OWN_LINES = 100
_PROJECT_MEMORY = ("CLAUDE.md", ".claude/CLAUDE.md")


class Briefing:
    def __init__(self, worktree: Worktree) -> None:
        self._worktree = worktree
        self._task = worktree.task
        self._project = worktree.task.project
        self._context: dict[str, list[Attachment]] = {}
        self.folder = f"{self._project.settings.plans_dir}/{self._task.name}"
        """The task's folder, as a session names it."""

    def generated(self, name: str, text: str) -> Attachment:
        """Text that is in no file of the worktree. Too much of it is put in one."""
        if len(text) <= _MAX_DOCUMENT:
            return Attachment(name, text)
        path = self._task.readonly_dir / "context" / Path(name).name
        files.write_text(path, text, durable=False)
        return Attachment(str(path), None)

    def _uncommitted(self, name: str) -> bytes | None:
        """From the user's checkout, and never through a link that leaves it."""
        path = (self._project.root / name).resolve()
        if (
            not path.is_file()
            or not path.is_relative_to(self._project.top)
            or secrets.is_secret_file(str(path))
        ):
            return None
        with path.open("rb") as file:
            return file.read(files.MAX_BYTES)

    def _read_context(self, commit: str) -> list[Attachment]:
        project = self._project
        at_the_top = "../" * len(project.prefix.parts) + "CLAUDE.md"
        wanted = dict.fromkeys([*project.settings.context, *_PROJECT_MEMORY, "CLAUDE.local.md", at_the_top])
        names = [name for name in wanted if not secrets.is_secret_file(name)]
        paths = [posixpath.normpath(project.prefix / name) for name in names]
        # git reads `commit:../x` from the current folder, and stops at one that lies outside.
        inside = [path if not path.startswith("..") else "/" for path in paths]
        blobs = peek.read_blobs(project.top, [f"{commit}:{path}" for path in inside], follow_links=True)
        found = []
        for name, blob in zip(names, blobs, strict=True):
            if content := blob or self._uncommitted(name):
                found.append(self.generated(name, content[: files.MAX_BYTES].decode("utf-8-sig", "replace")))
        if (personal := binary.config_dir() / "CLAUDE.md").is_file():
            found.append(self.generated("the operator's own CLAUDE.md", personal.read_text(errors="replace")))
        return found

    def context(self) -> list[Attachment]:
        """The project's instructions, from a trusted commit, so that no builder can brief its reviewer."""
        commit = self._worktree.trusted_commit
        if commit not in self._context:
            self._context[commit] = self._read_context(commit)
        return self._context[commit]

    def documents(self, names: Iterable[str]) -> list[Attachment]:
        """Those that exist. What does not fit is given by its path."""
        found = []
        room = _MAX_TOGETHER
        for name in filter(self._task.has, dict.fromkeys(names)):
            text = self._task.read(name).removeprefix("\ufeff").replace("\r\n", "\n")
            if len(text) <= min(room, _MAX_DOCUMENT):
                room -= len(text)
                found.append(Attachment(f"{self.folder}/{name}", text))
            else:
                found.append(Attachment(f"{self.folder}/{name}", None))
        return found

    def system(self, seat: str | None, names: Iterable[str], *, shell: bool, attended: bool = False) -> str:
        """Holds what does not change during a lap, so that the model's cache can serve it."""
        seat = seat or "engineer"
        return prompts.render(
            "system",
            persona=self._task.circuit.seats.get(seat) or prompts.render(f"seats/{seat}"),
            folder=self.folder,
            attended=attended,
            sandboxed=shell and self._project.settings.sandbox.enabled,
            documents=[*self.context(), *self.documents(names)],
        )

    def prompt(self, template: str, title: str, attached: Iterable[Attachment] = (), **values: Any) -> str:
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
            "attached": list(attached),
            "instructions": "",
            "note": state.wishes.note,
            "revising": state.wishes.revising,
            "own_lines": own_lines[:_MAX_OWN_LINES],
            "last_error": error.message if error and error.steps == state.ledger.steps else None,
            "checks": self._project.settings.commands.checks,
            "tolerated": state.evidence.tolerated,
        }
        return prompts.render(f"laps/{template}", **shared | values)
