"""The data folder: worktrees, transcripts and the local server."""

import os
from pathlib import Path


def home() -> Path:
    if chosen := os.environ.get("VIBE_RACER_HOME"):
        return Path(chosen).expanduser().resolve()
    # The XDG location on macOS too: the space in "Application Support" breaks builds.
    from platformdirs.unix import Unix

    return Unix("vibe-racer").user_data_path.resolve()


def private_folder(*parts: str) -> Path:
    folder = home().joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder
