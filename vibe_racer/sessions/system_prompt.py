"""The system prompt: what every session is told, whatever its lap."""

import posixpath
from pathlib import Path

from vibe_racer import files, prompts, secrets
from vibe_racer.agent import binary
from vibe_racer.git import peek
from vibe_racer.prompts import Attachment
from vibe_racer.tasks.task import Task
from vibe_racer.workspace.worktree import Worktree

MAX_DOCUMENT = 120_000
_PROJECT_MEMORY = ("CLAUDE.md", ".claude/CLAUDE.md")
System = str


def attach(task: Task, name: str, text: str) -> Attachment:
    """Text that is in no file of the worktree. Too much of it is put in one."""
    if len(text) <= MAX_DOCUMENT:
        return Attachment(name, text)
    path = task.readonly_dir / "context" / Path(name).name
    files.write_text(path, text, durable=False)
    return Attachment(str(path), None)


class SystemPrompt:
    def __init__(self, worktree: Worktree) -> None:
        self._worktree = worktree
        self._task = worktree.task
        self._project = worktree.task.project
        self._context: dict[str, list[Attachment]] = {}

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
                found.append(
                    attach(self._task, name, content[: files.MAX_BYTES].decode("utf-8-sig", "replace"))
                )
        if (personal := binary.config_dir() / "CLAUDE.md").is_file():
            found.append(
                attach(self._task, "the operator's own CLAUDE.md", personal.read_text(errors="replace"))
            )
        return found

    def context(self) -> list[Attachment]:
        """The project's instructions, from a trusted commit, so that no builder can brief its reviewer."""
        commit = self._worktree.trusted_commit
        if commit not in self._context:
            self._context[commit] = self._read_context(commit)
        return self._context[commit]

    def render(self, seat: str | None, documents: list[Attachment], *, shell: bool, attended: bool) -> str:
        seat = seat or "engineer"
        return prompts.render(
            "system",
            persona=self._task.circuit.seats.get(seat) or prompts.render(f"seats/{seat}"),
            folder=f"{self._project.settings.plans_dir}/{self._task.name}",
            attended=attended,
            sandboxed=shell and self._project.settings.sandbox.enabled,
            documents=[*self.context(), *documents],
        )
