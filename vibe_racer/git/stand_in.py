"""The `git` of sandboxed commands. The repository is read-only there, so it writes to a stand-in."""

import shlex
import shutil
from pathlib import Path

from vibe_racer import files
from vibe_racer.git import public_view


def install(
    programs: Path,
    configuration: list[public_view.Configured],
    *,
    draft: Path,
    tree: Path,
    git_dir: Path,
    common_dir: Path,
    excludes: Path,
    left_alone: Path,
) -> dict[str, str]:
    """Put `git` and its configuration in `programs`, which commands must not be able to write.

    It makes the stand-in in `draft` when it is first called, and takes the tracked files at `left_alone`
    for unchanged. Returns the variables that commands need.
    """
    shared, own = public_view.public_entries(configuration)
    shared.append(("core.excludesFile", str(excludes)))
    own.append(("core.excludesFile", str(excludes)))
    files.write_text(programs / "global.gitconfig", public_view.as_file(shared), durable=False)
    files.write_text(programs / "local.gitconfig", public_view.as_file(own), durable=False)
    places = {
        "git": shutil.which("git", path=public_view.environment()["PATH"]),
        "worktree": tree,
        "own": git_dir,
        "common": common_dir,
        "config": programs / "local.gitconfig",
        "folder": draft,
        "left_alone": left_alone,
    }
    head = "".join(f"{name}={shlex.quote(str(place))}\n" for name, place in places.items())
    body = Path(__file__).with_suffix(".sh").read_text()
    files.write_text(programs / "git", f"#!/bin/sh\n{head}{body}", mode=0o700, durable=False)
    return {"GIT_CONFIG_GLOBAL": str(programs / "global.gitconfig"), "GIT_CONFIG_NOSYSTEM": "1"}
