"""What stays out of a task's commits, though the project's own .gitignore does not name it."""

import os
from pathlib import Path

from vibe_racer import files
from vibe_racer.git import files as git_files
from vibe_racer.git.repo import Repo
from vibe_racer.sandbox.placeholders import PLACEHOLDERS
from vibe_racer.tasks.records import LeftOut, Prepared
from vibe_racer.tasks.task import Folder

_JUNK = ["__pycache__/", "node_modules/", *git_files.DRAFTS]


def _as_pattern(path: str) -> str:
    """A pattern that matches this path alone."""
    return "/" + "".join(f"\\{c}" if c in "*?[\\ " else c for c in path).replace("\n", "?")


def _users_own(task: Folder, repo: Repo) -> str:
    """Our list takes the place of the user's `core.excludesFile`, so it must hold that one's lines."""
    default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    path = task.project.top / Path(repo.config.get("core.excludesfile") or default).expanduser()
    return path.read_text(errors="replace") if path.is_file() else ""


def write(task: Folder, repo: Repo) -> None:
    """One list for our git, and one for the sandbox's, which also sees the sandbox's placeholders."""
    prepared = task.records.load(Prepared) or Prepared()
    left_out = task.records.load(LeftOut) or LeftOut({})
    lines = [*_JUNK, _users_own(task, repo), *map(_as_pattern, [*prepared.left, *left_out.reasons])]
    folders = sorted({Path(), task.project.prefix})
    mounts = [f"/{(folder / name).as_posix()}" for folder in folders for name in PLACEHOLDERS]
    for name, patterns in (("excludes", lines), ("excludes-in-sandbox", lines + mounts)):
        files.write_text(task.readonly_dir / name, "\n".join(patterns) + "\n", durable=False)
