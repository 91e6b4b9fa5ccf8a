"""The log of denials: JSON lines in the project's `.vibe-racer/audit.log`."""

import json
import logging
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from vibe_racer import secrets

MAX_BYTES = 1024 * 1024
_LOCK = threading.Lock()


def log_path(root: Path) -> Path:
    return root / ".vibe-racer" / "audit.log"


def record(path: Path, task: str, stage: str, tool: str, arguments: Mapping[str, Any], reason: str) -> None:
    """A failure to log is ignored: the call has been denied already."""
    entry = {
        "ts": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "task": task,
        "stage": stage,
        "tool": tool,
        "input": secrets.mask(json.dumps(arguments, default=str)[:4000])[:2000],
        "reason": secrets.mask(reason),
    }
    with _LOCK, suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        (path.parent / ".gitignore").write_text("*\n")
        # Opened for each entry: other processes write and rotate the same log.
        with closing(RotatingFileHandler(path, maxBytes=MAX_BYTES, backupCount=1)) as handler:
            handler.emit(logging.makeLogRecord({"msg": json.dumps(entry)}))
