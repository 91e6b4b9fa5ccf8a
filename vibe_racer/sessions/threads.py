"""Which conversation a session goes on with, and what it need not be told twice."""

import hashlib
import re
from dataclasses import dataclass, replace

from vibe_racer import prompts, secrets
from vibe_racer.documents import edits
from vibe_racer.prompts import Attachment
from vibe_racer.sessions.assignment import Assignment
from vibe_racer.sessions.system_prompt import attach
from vibe_racer.tasks.session_records import Thread, Unfinished
from vibe_racer.tasks.work_records import SeatConversation
from vibe_racer.workspace.worktree import Worktree

_DOCUMENT = re.compile(r'^<document path="([^\n]*)">\n(.*?)\n</document>', re.S | re.M)
_MAX_DIFF = 30_000


def documents_in(prompt: str) -> dict[str, str]:
    return dict(_DOCUMENT.findall(prompt))


def without_known(prompt: str, known: dict[str, str], beginnings: dict[str, str]) -> str:
    """Each document that the conversation has is replaced by a line, or by a diff if that is much shorter.

    Of one whose beginning is in the system prompt, the rest is left.
    """

    def shortened(document: re.Match[str]) -> str:
        path, text = document.groups()
        if known.get(path) == text:
            return f'<document path="{path}">Unchanged since you were given it, or wrote it.</document>'
        if path in known and path.endswith(".md") and "/" in path:
            diff = edits.as_diff(path, known[path], text)
            if len(diff) < len(text) / 2:
                return str(Attachment(f"{path} (changes since you had it)", diff))
        if path in beginnings and text.startswith(f"{beginnings[path]}\n"):
            return str(Attachment(f"{path} (the rest)", text.removeprefix(beginnings[path])))
        return document[0]

    return _DOCUMENT.sub(shortened, prompt)


@dataclass(frozen=True)
class Start:
    """How a session begins."""

    prompt: str
    conversation: str | None
    documents: dict[str, str]
    """What the conversation has once it is told `prompt`."""


class ThreadKeeper:
    """Keeps one assignment's thread up to date, so that a later session can go on with it."""

    def __init__(self, worktree: Worktree, assignment: Assignment) -> None:
        self._worktree = worktree
        self._task = worktree.task
        self._assignment = assignment
        name = assignment.thread or assignment.name
        self._key = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:24]
        self._this_session = Unfinished(assignment.name, self._task.state.ledger.steps)
        self._thread = self._task.records.load(Thread, self._key) or self._from_format_2()

    def _from_format_2(self) -> Thread:
        name = self._assignment.thread
        seat = self._task.records.load(SeatConversation, name) if name else None
        return Thread(seat.conversation, answers=seat.turns) if seat else Thread()

    def start(self) -> Start:
        """In the thread's conversation, if this is a follow-up or the same session once more."""
        assignment = self._assignment
        thread = self._thread
        limit = self._task.project.settings.limits.reuse_turns
        follows_up = assignment.follow_up is not None and not 0 < limit <= thread.answers
        if not thread.conversation or not (follows_up or thread.unfinished == self._this_session):
            return self.afresh()
        news = [str(document) for document in assignment.system.documents if not self.knows(document)]
        parts = [*news, assignment.follow_up or assignment.prompt]
        if thread.unfinished:
            parts.append(prompts.render("laps/cut_short", writes=assignment.rights.writes, is_gone=False))
        return self._telling(parts, thread.conversation, thread.documents)

    def _telling(self, parts: list[str], conversation: str | None, known: dict[str, str]) -> Start:
        whole = "\n\n".join(filter(None, parts))
        prompt = without_known(whole, known, self._assignment.system.beginnings)
        return Start(prompt, conversation, known | documents_in(whole))

    def afresh(self) -> Start:
        """In a new conversation, which is told of the work that an earlier one left."""
        assignment = self._assignment
        parts = [assignment.system.opening(may_use_shell=assignment.rights.shell), assignment.prompt]
        writes = assignment.rights.writes
        if self._thread.unfinished and writes != "nothing":
            parts.append(prompts.render("laps/cut_short", writes=writes, is_gone=True))
        if writes == "code" and (self._thread.unfinished or assignment.follow_up):
            parts.append(self._work_so_far())
        return self._telling(parts, None, {})

    def _work_so_far(self) -> str:
        """What is not committed is this step's. Where a pause has committed it, the task's diff has it."""
        if "task.diff" in documents_in(self._assignment.prompt):
            return ""
        scope = self._worktree.scope()
        name = "uncommitted.diff"
        diff = replace(scope, base=self._worktree.code_of("HEAD"), alone=scope.paths, shared=[]).diff()
        if not diff:
            name = "task.diff"
            diff = scope.diff()
        if not diff:
            return ""
        return f"## The work so far\n\n{attach(self._task, name, secrets.mask(diff), _MAX_DIFF)}"

    def _save(self, thread: Thread) -> None:
        if thread != self._thread:
            self._thread = thread
            self._task.records.save(thread, self._key)

    def begun(self, start: Start, conversation: str) -> None:
        """The model is answering `start`."""
        answers = self._thread.answers if start.conversation else 0
        self._save(Thread(conversation, start.documents, answers, self._this_session))

    @property
    def documents(self) -> dict[str, str]:
        return self._thread.documents

    def knows(self, document: Attachment) -> bool:
        """Never one that is given by its path, which may have changed unseen."""
        texts = documents_in(str(document))
        return bool(texts) and texts.items() <= self._thread.documents.items()

    def has_seen(self, documents: list[Attachment]) -> None:
        texts = documents_in("\n".join(map(str, documents)))
        self._save(replace(self._thread, documents=self._thread.documents | texts))

    def answered(self) -> None:
        self._save(replace(self._thread, answers=self._thread.answers + 1, unfinished=None))

    def give_up(self) -> None:
        """For a conversation that would only fail again."""
        self._save(replace(self._thread, conversation=None))
