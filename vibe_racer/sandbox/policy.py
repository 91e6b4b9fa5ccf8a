"""What a confined command may read, write and reach, in our own terms."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class SandboxPolicy:
    """Every path is absolute, with its links resolved. The rule of the nearest folder holds for a file."""

    closed: tuple[Path, ...] = ()
    """On Linux a closed folder is an empty one that is thrown away after each command."""
    opened: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    read_only: tuple[Path, ...] = ()
    secret: tuple[Path, ...] = ()
    """Closed, and no setting opens them."""
    secret_patterns: tuple[str, ...] = ()
    public_patterns: tuple[str, ...] = ()
    public_files: tuple[Path, ...] = ()
    """With `public_patterns`, the exceptions to `secret_patterns`."""
    disguised: tuple[Path, ...] = ()
    """Secret files that read as nonsense, since a tool that walks the tree trips over a closed one."""
    links: Mapping[Path, str] = field(default_factory=dict)
    """Links in closed folders through which tools are reached, each with its target."""
    expected: tuple[Path, ...] = ()
    """Closed folders that a tool would complain of if they were missing."""
    hosts: tuple[str, ...] = ()
    loopback: bool = False
    """Only macOS needs this. On Linux each command has a loopback of its own."""
    withheld_variables: tuple[str, ...] = ()

    def is_closed(self, path: Path) -> bool:
        return is_closed(path, {*self.closed, *self.secret}, {*self.opened, *self.writable})

    def secrets_in_view(self) -> list[Path]:
        """Those that no closed folder covers already."""
        closed = set(self.closed)
        opened = {*self.opened, *self.writable}
        return [path for path in self.secret if not is_closed(path, closed, opened)]

    def is_secret(self, path: Path) -> bool:
        return any(path.is_relative_to(secret) for secret in self.secret)


def is_closed(path: Path, closed: set[Path], opened: set[Path]) -> bool:
    for step in (path, *path.parents):
        if step in opened:
            return False
        if step in closed:
            return True
    return False


def shortest(closed: Iterable[Path], opened: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The same two lists without the entries that change nothing. Each one is a mount for every command."""
    all_opened = set(opened)
    all_closed = set(closed) - all_opened
    return (
        sorted(path for path in all_closed if not is_closed(path.parent, all_closed, all_opened)),
        sorted(path for path in all_opened if is_closed(path.parent, all_closed, all_opened)),
    )
