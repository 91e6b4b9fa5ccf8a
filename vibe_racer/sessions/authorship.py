"""Telling a session's changes to the task's documents from the operator's, who may be at work too.

A change is the session's if it happens during a tool call that names the document. Any other is not.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from vibe_racer import files
from vibe_racer.circuits.steps import PLAYBOOK
from vibe_racer.documents import edits
from vibe_racer.documents.table import read_table, reconcile
from vibe_racer.errors import Problem
from vibe_racer.tasks import state_file
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import Authored, Journal, Versions


def text_of(path: Path) -> str | None:
    """Whatever the file holds. None for a link, or anything else that is no file."""
    if path.is_symlink() or not path.is_file():
        return None
    with suppress(OSError), path.open("rb") as file:
        return file.read(files.MAX_BYTES + 1).decode(errors="replace")
    return None


def documents_in(folder: Path) -> dict[str, str | None]:
    return {path.name: text_of(path) for path in folder.glob("*.md")}


def authored(task: Task) -> Authored:
    """What the sessions of the step in hand have written."""
    steps = task.state.ledger.steps
    record = task.records.load(Authored)
    return record if record and record.steps == steps else Authored(steps, {}, {}, [])


def named_by(task: Task, tool: str, arguments: dict[str, Any]) -> set[str]:
    """The files of the task's folder that this call can be seen to write."""
    if tool in ("Write", "Edit"):
        path = Path(os.path.realpath(task.worktree / task.project.prefix / str(arguments.get("file_path"))))
        return {path.name} - {state_file.FILE} if path.parent == task.folder else set()
    if tool != "Bash":
        return set()
    command = str(arguments.get("command"))
    known = {name for step in task.circuit.track for name in step.documents}
    known |= {path.name for path in task.folder.glob("*.md")}
    if f"{task.name}/*" in command:
        return known
    return {name for name in known if name in command}


def carried_over(base: str | None, edited: str | None, other: str | None) -> str | None:
    """`other`, with the edits that led from `base` to `edited`. They stand where both differ from `base`."""
    if edited == base:
        return other
    if None in (edited, other):
        return edited
    return edits.merge(base or "", edited or "", other or "").text


def after_a_write(last: Versions, before: str | None, after: str | None) -> Versions:
    """A call of the session's has changed the file from `before` to `after`. Earlier changes are not its."""
    operators = carried_over(last.latest, before, last.operators)
    edited = carried_over(last.latest, before, last.merged)
    if after is None or edited is None or edited == last.sessions:
        return Versions(after, operators, after, after, last.had_clash)
    merged = edits.merge(last.sessions or "", edited, after)
    sessions = edits.merge(edited, last.sessions or "", after).text
    return Versions(after, operators, sessions, merged.text, last.had_clash or merged.had_clash)


class Authorship:
    """Follows one session's tool calls. The journal has what it finds, so that a crash loses none of it."""

    def __init__(self, task: Task, journal: Journal) -> None:
        self.journal = journal
        self._task = task
        self._at_start = documents_in(task.folder)
        self._drafts = authored(task).drafts
        self._is_saved = True
        self._before_call: dict[str, str | None] = {}
        self._playbook_before_command: str | None = None

    def before_tool(self, tool: str, arguments: dict[str, Any]) -> None:
        named = named_by(self._task, tool, arguments)
        for name in named - self._before_call.keys():
            self._before_call[name] = text_of(self._task.folder / name)
        if tool == "Write" and named:  # so that a crash in the middle of the call leaves its work known
            (name,) = named
            versions = self._versions(name, self._before_call[name], str(arguments.get("content")))
            self._task.records.save(
                replace(self.journal, documents=self.journal.documents | {name: versions})
            )
            self._is_saved = False
        if tool == "Bash" and self.journal.terms.row and PLAYBOOK not in named:
            self._playbook_before_command = text_of(self._task.folder / PLAYBOOK)

    def after_tool(self) -> None:
        journal = replace(self.journal, doubts=self.journal.doubts + self._doubts())
        for name, before in self._before_call.items():
            if (after := text_of(self._task.folder / name)) != before:
                journal = replace(
                    journal, documents=journal.documents | {name: self._versions(name, before, after)}
                )
        self._before_call = {}
        self._playbook_before_command = None
        if journal != self.journal or not self._is_saved:
            self.journal = journal
            self._is_saved = True
            self._task.records.save(journal)

    def after_calls(self, calls: Iterable[tuple[str, dict[str, Any]]]) -> None:
        """For a session whose calls are known only once it is over."""
        for tool, arguments in calls:
            for name in named_by(self._task, tool, arguments):
                self._before_call[name] = self._at_start.get(name)
        self.after_tool()

    def _versions(self, name: str, before: str | None, after: str | None) -> Versions:
        start = self._at_start.get(name, before if not name.endswith(".md") else None)
        first = Versions(latest=start, operators=start, sessions=self._drafts.get(name, start), merged=start)
        return after_a_write(self.journal.documents.get(name, first), before, after)

    def _doubts(self) -> list[str]:
        """A script can change other rows without naming the playbook, and so can the operator."""
        before = self._playbook_before_command
        if before is None or PLAYBOOK in self._before_call:
            return []
        after = text_of(self._task.folder / PLAYBOOK)
        if after is not None and after != before:
            with suppress(Problem):  # an unreadable table stops the lap by itself
                old = read_table(before, PLAYBOOK)
                return reconcile(old, read_table(after, PLAYBOOK), self.journal.terms.row)[1]
        return []
