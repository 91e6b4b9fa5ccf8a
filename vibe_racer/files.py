"""Reading and writing files so that a crash leaves either the old content or the new."""

import json
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vibe_racer.errors import Halt, Problem

MAX_BYTES = 5 * 1024 * 1024
DRAFT_PATTERN = ".*.vr-tmp"


def decode(data: bytes, source: object) -> str:
    if len(data) > MAX_BYTES:
        raise Problem(f"{source} is larger than the limit of 5 MB. Shorten it.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Problem(f"{source}:{line}: not UTF-8 text. Save the file as UTF-8.") from None


def read_text(path: Path) -> str:
    """The file exactly as saved, with its BOM and line endings."""
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_BYTES + 1), path)
    except OSError as error:
        raise Problem(f"Cannot read {path}: {error.strerror}.") from None


def write_text(
    path: Path,
    text: str,
    mode: int = 0o666,
    *,
    durable: bool = True,
    only_if: Callable[[], bool] = lambda: True,
) -> bool:
    """Without `durable` the file outlives a crash of this process, but perhaps not a power cut.

    `only_if` is asked at the last moment, and its answer is returned.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_native_id()}.vr-tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(text.encode(errors="replace"))
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if not only_if():
            draft.unlink()
            return False
        draft.replace(path)
        return True
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise Halt(f"Cannot write {path}: {error.strerror}. The file is unchanged.") from None


def delete_drafts(folder: Path) -> None:
    """Those that a process left when it was killed in `write_text`."""
    for draft in folder.glob(DRAFT_PATTERN):
        draft.unlink(missing_ok=True)


def read_record(path: Path) -> dict[str, Any]:
    """One of our own small JSON files; empty when there is none."""
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}


def write_record(path: Path, /, **fields: Any) -> None:
    write_text(path, json.dumps(fields), mode=0o600)
