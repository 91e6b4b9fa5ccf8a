"""One task: where its files are, and how a change to them is saved so that a crash cannot split it."""

import os
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Concatenate, Literal

from vibe_racer import files, yaml_files
from vibe_racer.circuits.schema import Circuit
from vibe_racer.circuits.steps import Step
from vibe_racer.errors import Halt
from vibe_racer.git import peek
from vibe_racer.home import home
from vibe_racer.tasks import state_file, transitions
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.records import HeldState, Pending, Spent
from vibe_racer.tasks.state import State
from vibe_racer.tasks.store import Store
lazy from vibe_racer.documents import edits  # difflib would slow every command

Place = Literal["worktree", "checkout", "branch", "archive"]
Documents = Mapping[str, str | None]
"""New texts for files of the task's folder, by name. None deletes one."""


def scratch_for(tree: Path) -> Path:
    """A checkout's folder for temporary files. Its path is short, because the sandbox makes sockets in it."""
    base = Path("/tmp").resolve() / f"vibe-racer-{os.getuid()}"
    base.mkdir(mode=0o700, exist_ok=True)
    if base.is_symlink() or base.stat().st_uid != os.getuid():
        raise Halt(f"{base} belongs to someone else. Remove it.")
    return base / f"{zlib.crc32(os.fsencode(tree)):08x}"


class Folder:
    """What is known of a task without reading its state."""

    def __init__(self, project: Project, name: str) -> None:
        self.project = project
        self.name = name

    @property
    def number(self) -> int:
        return int(self.name[:4])

    @property
    def branch(self) -> str:
        return peek.BRANCH_PREFIX + self.name

    @cached_property
    def worktree(self) -> Path:
        return self.project.worktrees / self.name

    @property
    def clean_checkout(self) -> Path:
        return home() / "checkouts" / self.project.key / self.name

    @property
    def plan_dir(self) -> str:
        """From the top of the repository."""
        return f"{self.project.plans_in_repo}/{self.name}"

    @cached_property
    def link(self) -> Path:
        return self.project.plans / self.name

    @cached_property
    def private(self) -> Path:
        """Ours alone: no session can read or write it."""
        return self.project.private / self.name

    @cached_property
    def records(self) -> Store:
        return Store(self.private)

    @property
    def archive(self) -> Path:
        """Where its folder is kept once it has landed, and has been cleaned."""
        return self.project.archive / self.name

    def put_by(self, name: str, text: str) -> Path:
        """Keep a version of a file that is about to be replaced."""
        path = self.private / "undone" / f"{time.time_ns()}-{name}"
        files.write_text(path, text)
        return path

    @property
    def readonly_dir(self) -> Path:
        """What a session may read but not change, such as its skills and git's list of files to ignore."""
        return home() / "kits" / self.project.key / self.name


class Broken(Folder):
    """A task whose state cannot be read."""

    def __init__(self, project: Project, name: str, cause: str, *, is_orphan: bool = False) -> None:
        super().__init__(project, name)
        self.cause = cause
        self.is_orphan = is_orphan


class Task(Folder):
    def __init__(
        self,
        project: Project,
        name: str,
        state: State,
        place: Place = "worktree",
        held_in: Path | None = None,
    ) -> None:
        super().__init__(project, name)
        self.place = place
        self.held_in = held_in
        """Where the task's branch is checked out, when that is not its own worktree."""
        self._state = state
        self._last_read: dict[str, str] = {}
        self._is_exposed = False
        self._mutex = threading.RLock()  # the reviews of a panel are charged side by side

    @property
    def state(self) -> State:
        return self._state

    @property
    def circuit(self) -> Circuit:
        return self._state.circuit

    @property
    def step(self) -> Step | None:
        """None at a pause, an error or the end."""
        stage = self._state.stage
        return self.circuit.step(stage) if stage in self.circuit.names else None

    @property
    def base_branch(self) -> str:
        """A task of the TypeScript vibe-racer names none, and has the project's."""
        return self._state.base.branch or self.project.base_branch

    @property
    def is_over(self) -> bool:
        return self._state.stage in ("done", "dropped")

    @property
    def folder(self) -> Path:
        if self.place == "archive":
            return self.archive
        return self.link if self.place == "checkout" else self.worktree / self.plan_dir

    def shown(self, name: str) -> Path:
        """The path by which the operator opens one of the task's files."""
        return (self.link if self.link.is_symlink() else self.folder) / name

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def read(self, name: str) -> str:
        text = files.read_text(self.folder / name) if self.has(name) else ""
        self._last_read[name] = text
        return text

    def write(self, name: str, text: str) -> None:
        files.write_text(self.folder / name, text)

    def apply[**Arguments](
        self,
        transition: Callable[Concatenate[State, Arguments], State],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> None:
        """Change the state in memory, by one of `transitions`. It lasts once it is saved."""
        with self._mutex:
            self._state = transition(self._state, *arguments, **options)

    def note(self, entry: str) -> None:
        """Add a line to the story so far."""
        self.apply(transitions.noted, entry)

    @contextmanager
    def exposed(self) -> Iterator[None]:
        """While a session can reach `state.yml`, the true state is a private copy."""
        self._state_file  # noqa: B018 - read while it is still ours
        self._is_exposed = True
        try:
            self.save()
            yield
        finally:
            self._is_exposed = False

    @cached_property
    def _state_file(self) -> yaml_files.Rewriter:
        # After a crash in a session, what lies in the worktree may be anything.
        is_trusted = not self.records.has(HeldState)
        return yaml_files.Rewriter(self.read(state_file.FILE) if is_trusted else self._committed_state())

    def _committed_state(self) -> str:
        (blob,) = peek.read_blobs(self.project.top, [f"{self.branch}:{self.plan_dir}/{state_file.FILE}"])
        return (blob or b"").decode(errors="replace")

    def save(self) -> None:
        with self._mutex:
            if self._is_exposed:
                self.records.save(HeldState(state_file.as_fields(self._state)))
                return
            self.apply(transitions.touched, state_file.timestamp())
            self.write(state_file.FILE, state_file.render(self._state_file, self._state))
            if self.records.has(HeldState):
                self.records.save(Spent(self._state.ledger.spend))
                self.records.delete(HeldState)

    def transact(self, documents: Documents, commit: str | None = None) -> None:
        """Save the state and the documents as one step. `commit` names the commit that is then owed."""
        # Each new text was made from the last reading of its file, and the operator may have saved since.
        seen = {
            name: self._last_read[name] if name in self._last_read else self.read(name) for name in documents
        }
        self.records.save(Pending(commit, state_file.as_fields(self._state), dict(documents), seen))
        self.finish_transaction()

    def finish_transaction(self) -> None:
        pending = self.records.load(Pending)
        if not pending or pending.state is None:
            return
        for name, text in pending.documents.items():
            self.edit(name, pending.seen.get(name), text)
        self._last_read.clear()
        self._state = state_file.from_fields(pending.state)
        self.save()
        if pending.commit:
            self.records.save(Pending(pending.commit))
        else:
            self.records.delete(Pending)

    def edit(self, name: str, seen: str | None, text: str | None) -> None:
        """Change a document from `seen` to `text`. What the operator has changed since it was seen stands."""
        path = self.folder / name
        while True:
            current = self.read(name)
            is_edited = seen is not None and current != seen
            if text is None:
                if not is_edited:
                    path.unlink(missing_ok=True)
                return
            wanted = text
            if is_edited:
                wanted = edits.merge(seen or "", current, text).text
            if wanted == current and self.has(name):
                return
            if files.write_text(path, wanted, only_if=partial(self._still_holds, name, current)):
                return

    def _still_holds(self, name: str, text: str) -> bool:
        return self.read(name) == text
