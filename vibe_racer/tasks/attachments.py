"""The images and files that came with a task. They are never committed, and no session can change them."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from vibe_racer.errors import Halt
from vibe_racer.tasks.task import Folder

_FOLDER = "attachments"


def keep(task: Folder, contents: Mapping[str, bytes]) -> None:
    for name, content in contents.items():
        path = task.private / _FOLDER / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise Halt(f"Cannot write {path}: {error.strerror}.") from None


def kept(task: Folder) -> list[Path]:
    return sorted((task.private / _FOLDER).glob("*"))


def for_sessions(task: Folder) -> list[Path]:
    """Copies that every session may read, also a reviewer, whose checkout lacks the task's folder."""
    copies = []
    for original in kept(task):
        copy = task.readonly_dir / _FOLDER / original.name
        if not copy.exists() or copy.stat().st_size != original.stat().st_size:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)
        copies.append(copy)
    return copies
