"""The data folder: worktrees, transcripts and the local server."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

lazy from platformdirs.unix import Unix

from vibe_racer import files, formats
from vibe_racer.errors import Halt


def home() -> Path:
    if chosen := os.environ.get("VIBE_RACER_HOME"):
        return Path(chosen).expanduser().resolve()
    # The XDG location on macOS too: the space in "Application Support" breaks builds.
    return Unix("vibe-racer").user_data_path.resolve()


@cache
def _require_known_format(folder: Path) -> None:
    """Refuse a data folder that a later release has used, and mark an earlier one as ours."""
    mark = folder / "format.json"
    number = files.read_record(mark).get("format", 1)
    if refusal := formats.refusal(number):
        raise Halt(f"The data folder {folder}: {refusal}")
    if int(number) < formats.CURRENT:
        with suppress(Halt):  # a full disk is reported by the write that matters
            files.write_record(mark, format=formats.CURRENT)


def private_folder(*parts: str) -> Path:
    """A folder in the data folder, which only its owner can enter."""
    top = home()
    _require_known_format(top)
    folder = top.joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder
