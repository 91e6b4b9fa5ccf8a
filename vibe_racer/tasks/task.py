"""One task: where its files are, and how a change to them is saved so that a crash cannot split it."""

import os
import shutil
import threading
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from vibe_racer import files, secrets
from vibe_racer.circuits.schema import Circuit, Step
from vibe_racer.errors import Halt
from vibe_racer.git.peek import BRANCH_PREFIX
from vibe_racer.home import home
from vibe_racer.tasks import state as state_file
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.state import State
from vibe_racer.text import one_line

PLAYBOOK, PLAN, OPERATOR, BRIEF = "04_execute.md", "03_plan.md", "operator.md", "run-brief.md"
_HISTORY = 40
Place = Literal["worktree", "checkout", "branch"]


@dataclass
class Folder:
    """What is known of a task without reading its state."""

    project: Project
    name: str

    @property
    def number(self) -> int:
        return int(self.name[:4])

    @property
    def branch(self) -> str:
        return BRANCH_PREFIX + self.name

    @cached_property
    def worktree(self) -> Path:
        return self.project.worktrees / self.name

    @property
    def cwd(self) -> Path:
        return self.worktree / self.project.prefix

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

    @property
    def kit(self) -> Path:
        """What a session may read but not change: its skills, and git's list of files to ignore."""
        return home() / "kits" / self.project.key / self.name

    @property
    def scratch(self) -> Path:
        """Short, because the sandbox makes sockets in it."""
        base = Path("/tmp").resolve() / f"vibe-racer-{os.getuid()}"
        base.mkdir(mode=0o700, exist_ok=True)
        if base.is_symlink() or base.stat().st_uid != os.getuid():
            raise Halt(f"{base} belongs to someone else. Remove it.")
        return base / f"{zlib.crc32(os.fsencode(self.worktree)):08x}"

    def recall(self, name: str) -> dict[str, Any]:
        return files.read_record(self.private / f"{name}.json")

    def keep(self, name: str, /, **fields: Any) -> None:
        files.write_record(self.private / f"{name}.json", **fields)

    def forget(self, name: str) -> None:
        (self.private / f"{name}.json").unlink(missing_ok=True)

    def forget_all(self) -> None:
        shutil.rmtree(self.private, ignore_errors=True)


@dataclass
class Broken(Folder):
    cause: str
    is_orphan: bool = False


@dataclass
class Task(Folder):
    state: State
    place: Place = "worktree"
    held_in: Path | None = None
    """Where the task's branch is checked out, when that is not its own worktree."""
    in_session: bool = False
    """While an agent can reach `state.yml`, the true state is a private copy."""
    mutex: threading.RLock = field(default_factory=threading.RLock)

    @property
    def circuit(self) -> Circuit:
        return self.state.route

    @property
    def step(self) -> Step | None:
        return self.circuit.step(self.state.stage) if self.state.stage in self.circuit.names else None

    @property
    def is_over(self) -> bool:
        return self.state.stage in ("done", "dropped")

    @property
    def folder(self) -> Path:
        return self.link if self.place == "checkout" else self.worktree / self.plan_dir

    def shown(self, name: str) -> Path:
        """The path by which the operator opens one of the task's files."""
        return (self.link if self.link.is_symlink() else self.folder) / name

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def read(self, name: str) -> str:
        return files.read_text(self.folder / name) if self.has(name) else ""

    def write(self, name: str, text: str) -> None:
        files.write_text(self.folder / name, text)

    def record(self, entry: str) -> None:
        """Add to the story so far. The count of entries also tells one step from the next."""
        with self.mutex:
            self.state.steps += 1
            self.state.history = [*self.state.history[-_HISTORY + 1 :], one_line(secrets.mask(entry), 240)]

    @cached_property
    def _writer(self) -> state_file.Writer:
        return state_file.Writer(self.read(state_file.FILE))

    def save(self) -> None:
        with self.mutex:
            if self.in_session:
                self.keep("held", **self.state.model_dump(exclude_defaults=True))
                return
            self.state.touch()
            self.write(state_file.FILE, self._writer.render(self.state))
            self.forget("held")

    def transact(self, documents: Mapping[str, str | None], commit: str | None = None) -> None:
        """Save the state and the documents as one step. `commit` names the commit that is then owed."""
        state = self.state.model_dump(exclude_defaults=True)
        self.keep("pending", state=state, documents=dict(documents), commit=commit)
        self.apply_pending()

    def apply_pending(self) -> None:
        if "state" not in (pending := self.recall("pending")):
            return
        for name, text in pending["documents"].items():
            if text is None:
                (self.folder / name).unlink(missing_ok=True)
            else:
                self.write(name, text)
        if pending["state"] != self.state.model_dump(exclude_defaults=True):
            self.state = State.model_validate(pending["state"])
        self.save()
        if pending["commit"]:
            self.keep("pending", commit=pending["commit"])
        else:
            self.forget("pending")
