"""The log of denials: JSON lines in the project's `.vibe-racer/audit.log`."""

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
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
        if path.exists() and path.stat().st_size >= MAX_BYTES:
            path.replace(path.with_suffix(".log.1"))
        with path.open("a") as log:
            log.write(json.dumps(entry) + "\n")
