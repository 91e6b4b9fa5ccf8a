"""One session's rights, as data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Writes = Literal["nothing", "plan", "code"]


class Denied(Exception):
    """The message goes to the agent, and says what it may do instead."""


@dataclass(frozen=True)
class Rights:
    writes: Writes
    shell: bool = False

    @property
    def tools(self) -> tuple[str, ...]:
        writing = () if self.writes == "nothing" else ("Write", "Edit")
        return ("Read", "Glob", "Grep", *writing, *(["Bash"] if self.shell else []))


@dataclass(frozen=True)
class Policy:
    """Every path is absolute, with its symlinks resolved."""

    writes: Writes
    tools: tuple[str, ...]
    worktree: Path
    cwd: Path
    plan_folder: Path
    scratch: Path
    home: Path
    private: tuple[Path, ...] = ()
    """The user's checkout and our data folder: closed even where they lie under /tmp."""
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    credentials: tuple[Path, ...] = ()
    trust_mcp: bool = False
    public_files: tuple[Path, ...] = ()
    """Named like dotenv files, but tracked by the commit that the task builds on, and so no secret."""
