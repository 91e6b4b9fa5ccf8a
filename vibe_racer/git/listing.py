"""The files of one commit, read without a checkout."""

import posixpath
from pathlib import Path

from vibe_racer.git import peek

_LINK = "120000"
_MAX_LINKS = 16


class Listing:
    """Paths start at the top of the repository."""

    def __init__(self, top: Path, commit: str) -> None:
        self._top = top
        self._commit = commit
        entries = (peek.ask(top, "ls-tree", "-r", "-z", "--full-tree", commit) or "").split("\0")
        self.paths = {entry.partition("\t")[2] for entry in entries if entry}
        self._links = {entry.partition("\t")[2] for entry in entries if entry.startswith(_LINK)}

    def read(self, paths: list[str]) -> list[bytes | None]:
        return peek.read_blobs(self._top, [f"{self._commit}:{path}" for path in paths])

    def resolve(self, path: str) -> str | None:
        """Where `path` leads through the commit's links. None if that is out of the repository."""
        for _ in range(_MAX_LINKS):
            path = posixpath.normpath(path)
            parts = path.split("/")
            if parts[0] in ("", ".."):
                return None
            steps = ("/".join(parts[:count]) for count in range(1, len(parts) + 1))
            link = next((step for step in steps if step in self._links), None)
            if link is None:
                return path
            target = (self.read([link])[0] or b"/").decode(errors="replace")
            path = posixpath.join(posixpath.dirname(link), target) + path.removeprefix(link)
        return None

    def below(self, folder: str) -> list[str]:
        """The files in a folder and its subfolders, by their names there. The folder may be a link."""
        start = f"{self.resolve(folder)}/"
        return sorted(path.removeprefix(start) for path in self.paths if path.startswith(start))
