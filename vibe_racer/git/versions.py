"""A document as it was before a lap last wrote it."""

from pathlib import Path

from vibe_racer.git import peek
from vibe_racer.git.history import TRAILER
from vibe_racer.git.repo import literal


def _last_written(top: Path, commits: str, path: str, our_name_for_edits: str) -> str | None:
    options = ("--first-parent", "--max-count=20", f"--grep=^{TRAILER}: ", "--format=%s")
    lines = (
        peek.ask(top, "rev-list", *options, "--end-of-options", commits, "--", literal(path)) or ""
    ).split("\n")
    for header, subject in zip(lines[::2], lines[1::2], strict=False):
        if our_name_for_edits not in subject:
            return header.removeprefix("commit ")
    return None


def before_last_lap(top: Path, commits: str, path: str, our_name_for_edits: str) -> bytes | None:
    """`commits` is the task's range. It is None for a document that was written only once."""
    commit = _last_written(top, commits, path, our_name_for_edits)
    return peek.read_blobs(top, [f"{commit}^:{path}"])[0] if commit else None
