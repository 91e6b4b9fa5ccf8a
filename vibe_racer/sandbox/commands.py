"""The seam through which the engine runs a project's own commands: set-up, checks and hooks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from vibe_racer.sandbox.site import Site


@dataclass(frozen=True)
class Command:
    line: str
    """For /bin/sh."""
    confined: bool
    log: Path | None = None
    """A file in the scratch folder that gets all of the output, unmasked, up to 50 MB."""


@dataclass(frozen=True)
class Ran:
    code: int
    output: str
    """Its start and its end, with secrets masked."""
    remedies: tuple[str, ...] = ()
    """The settings that would lift what the sandbox blocked."""


class CommandRunner(Protocol):
    def require_ready(self, site: Site) -> None:
        """Raise `Halt` if commands cannot be confined as the settings ask."""

    def run(self, site: Site, commands: Sequence[Command], must_stop: Callable[[], bool]) -> list[Ran]:
        """Run each command in `site.cwd`, in order, whether or not an earlier one failed.

        Each has `limits.command_minutes`. Raises `Stopped` once `must_stop` says so.
        """
