"""What a session is told before its brief, laid out so that the model's cache can serve most of it.

The binary makes one cache entry of the whole system prompt, and one differing byte forfeits it. So that holds
only what many sessions have in common, and the rest opens the conversation.
"""

import hashlib
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from vibe_racer import files, prompts
from vibe_racer.circuits.steps import OBJECTIVE, PLAYBOOK
from vibe_racer.prompts import Attachment
from vibe_racer.sessions.authorship import text_of
from vibe_racer.sessions.instructions import Library
from vibe_racer.tasks import attachments
from vibe_racer.tasks.session_records import BuildersDocuments
from vibe_racer.tasks.task import Task
from vibe_racer.workspace.worktree import Worktree

MAX_DOCUMENT = 120_000
_MAX_INSTRUCTIONS = 240_000
_LEAST_TO_SHARE = 500
_PLAYBOOKS_TABLE = re.compile(r"^(?:#+ Execution Status|[^|\n]*\|)", re.M | re.I)
_NO_SHELL = "You have no shell in this step. Bash is listed among your tools, but the guard refuses it."


@dataclass(frozen=True)
class System:
    shared: str = ""
    """The system prompt itself."""
    persona: str = ""
    documents: list[Attachment] = field(default_factory=list)
    """Those that are not in `shared`."""
    library: Library | None = None
    warnings: list[str] = field(default_factory=list)
    """For the operator."""

    has_shell: bool = False
    """Whether it is made for sessions with a shell. One without can share it, by listing the same tools."""
    beginnings: dict[str, str] = field(default_factory=dict)
    """By path, the start of a document that `shared` holds, so that a brief needs only the rest."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.shared.encode(errors="replace")).hexdigest()

    def opening(self, *, may_use_shell: bool) -> str:
        parts = [self.persona, *map(str, self.documents)]
        if self.has_shell and not may_use_shell:
            parts.append(_NO_SHELL)
        return "\n\n".join(filter(None, parts))


def attach(task: Task, name: str, text: str, room: int = MAX_DOCUMENT) -> Attachment:
    """Text that is in no file of the worktree. Too much of it is put in one."""
    if len(text) <= min(room, MAX_DOCUMENT):
        return Attachment(name, text)
    folder = f"{zlib.crc32(name.encode(errors='replace')):08x}"  # many are named CLAUDE.md
    path = task.readonly_dir / "context" / folder / Path(name).name
    files.write_text(path, text, durable=False)
    return Attachment(str(path), None)


def within(task: Task, room: int, documents: list[Attachment]) -> list[Attachment]:
    """Those that do not fit in `room` characters are given by the path of a copy."""
    fitted = []
    for document in documents:
        fitted.append(attach(task, document.path, document.text or "", room))
        room -= len(fitted[-1].text or "")
    return fitted


class SystemPrompt:
    def __init__(self, worktree: Worktree) -> None:
        self._worktree = worktree
        self._task = worktree.task
        self._libraries: dict[str, Library] = {}

    def render(
        self,
        seat: str | None,
        documents: list[Attachment],
        *,
        shell: bool,
        attended: bool,
        standing: str = "",
    ) -> System:
        """`standing` holds rules that are the same for every session that shares the result."""
        task = self._task
        settings = task.project.settings
        folder = f"{settings.plans_dir}/{task.name}"
        commit = self._worktree.trusted_commit  # so that no builder can brief its reviewer
        warnings = []
        if commit not in self._libraries:
            self._libraries[commit] = Library(self._worktree.site())
            warnings = list(dict.fromkeys(self._libraries[commit].general.left_out))
        library = self._libraries[commit]
        instructions = library.general.everywhere + (library.all_scoped() if attended else [])
        particular = [document for document in documents if document.path != f"{folder}/{OBJECTIVE}"]
        shared = documents
        own: list[Attachment] = []
        beginnings = {}
        if shell and particular and not attended:
            shared, own = self._as_first_shared(documents)
            if prose := self._playbooks_prose():
                beginnings[f"{folder}/{PLAYBOOK}"] = prose
                shared.append(Attachment(f"{folder}/{PLAYBOOK} (its beginning)", prose))
        elif not attended:  # each of these laps has documents of its own
            shared = [document for document in documents if document not in particular]
            own = particular
        text = prompts.render(
            "system",
            folder=folder,
            attended=attended,
            standing=standing,
            attachments=attachments.for_sessions(task),
            sandboxed=shell and settings.sandbox.enabled,
            documents=[*within(task, _MAX_INSTRUCTIONS, instructions), *shared],
        )
        seat = seat or "engineer"
        persona = task.circuit.seats.get(seat) or prompts.render(f"seats/{seat}")
        return System(text, persona, own, library, warnings, shell, beginnings)

    def _playbooks_prose(self) -> str:
        """What stands above its table, and so stays the same from one milestone to the next."""
        text = (text_of(self._task.folder / PLAYBOOK) or "").removeprefix("\ufeff").replace("\r\n", "\n")
        table = _PLAYBOOKS_TABLE.search(text[:MAX_DOCUMENT])
        prose = text[: table.start()].strip("\n") if table else ""
        return prose if len(prose) >= _LEAST_TO_SHARE else ""

    def _as_first_shared(self, documents: list[Attachment]) -> tuple[list[Attachment], list[Attachment]]:
        """The documents as earlier builders had them, and what has been added to their ends since.

        A revision adds milestones to the plan, which must not cost the cache entry of all that is above.
        """
        records = self._task.records
        earlier = (records.load(BuildersDocuments) or BuildersDocuments({})).by_path
        shared = []
        additions = []
        for document in documents:
            before = earlier.get(document.path)
            if before and document.text and document.text.startswith(before.rstrip("\n") + "\n"):
                shared.append(Attachment(document.path, before))
                if added := document.text[len(before.rstrip("\n")) :].strip("\n"):
                    additions.append(Attachment(f"{document.path} (added to its end)", added))
            else:
                shared.append(document)
        now = earlier | {document.path: document.text for document in shared if document.text}
        if now != earlier:
            records.save(BuildersDocuments(now))
        return shared, additions
