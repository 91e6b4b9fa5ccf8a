"""What conversations have cost, from the files in which the binary keeps them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vibe_racer.agent import binary
from vibe_racer.agent.request import SessionResult
from vibe_racer.agent.usage import Meter

_COST = "cost-state"
_MAX_FOLDER_NAME = 200  # the binary cuts a longer one there, and adds a digest


def _entries(path: Path, *kinds: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Those of these kinds, each with the position at which it ends."""
    position = 0
    with suppress(OSError), path.open("rb") as file:
        for line in file:
            position += len(line)
            if any(kind.encode() in line for kind in kinds):
                with suppress(ValueError):  # a kill can tear the last line
                    entry = json.loads(line)
                    if entry.get("type") in kinds:
                        yield position, entry


def restored_usd(conversation: str) -> float:
    """The cost from which the binary counts on when it resumes. A session that was killed is not in it."""
    paths = binary.config_dir().glob(f"projects/*/{conversation}.jsonl")
    totals = [entry.get("totalCostUSD", 0) for path in paths for _, entry in _entries(path, _COST)]
    return float(totals[-1]) if totals else 0


def sizes(cwd: Path) -> dict[Path, int]:
    """Of the conversations that were held in this folder."""
    name = re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
    if len(name) > _MAX_FOLDER_NAME:
        name = f"{name[:_MAX_FOLDER_NAME]}*"
    return {path: path.stat().st_size for path in binary.config_dir().glob(f"projects/{name}/*.jsonl")}


def spent_since(before: dict[Path, int], cwd: Path) -> SessionResult:
    """What was added to that folder's conversations after `sizes` gave `before`."""
    everything = Meter()
    usd = 0.0
    for path, size in sizes(cwd).items():
        known = before.get(path, 0)
        if size == known:
            continue
        total = 0.0
        unpriced = Meter()  # the replies after the binary's last figure
        for position, entry in _entries(path, _COST, "assistant"):
            if entry["type"] == _COST:
                earlier = total
                total = entry.get("totalCostUSD", 0)
                if position > known:
                    usd += max(total - earlier, 0)
                unpriced = Meter()
            elif position > known:
                message = entry.get("message") or {}
                for meter in (everything, unpriced):
                    meter.count(message.get("id"), message.get("model") or "", message.get("usage") or {})
        usd += unpriced.usd
    return SessionResult(
        usd=usd,
        tokens=everything.tokens,
        input_tokens=everything.input_tokens,
        cached_tokens=everything.cached_tokens,
    )
