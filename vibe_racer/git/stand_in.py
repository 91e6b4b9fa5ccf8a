"""The repository is read-only in the sandbox, so `git add`, `git fetch` and hooks write to a stand-in."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vibe_racer import files


@contextmanager
def on_path(
    search_path: str, tree: Path, git_dir: Path, common_dir: Path, kit: Path, scratch: Path
) -> Iterator[str]:
    """A PATH whose `git` makes the stand-in in `scratch` when first called. `kit` must be read-only."""
    with tempfile.TemporaryDirectory(prefix="git-", dir=kit) as programs:
        folder = scratch / Path(programs).name
        places = {
            "git": shutil.which("git"),  # not from `search_path`, where an agent can plant one
            "worktree": tree,
            "own": git_dir,
            "common": common_dir,
            "folder": folder,
        }
        head = "".join(f"{name}={shlex.quote(str(place))}\n" for name, place in places.items())
        body = Path(__file__).with_suffix(".sh").read_text()
        files.write_text(Path(programs, "git"), f"#!/bin/sh\n{head}{body}", mode=0o700, durable=False)
        try:
            yield f"{programs}{os.pathsep}{search_path}"
        finally:
            shutil.rmtree(folder, ignore_errors=True)
