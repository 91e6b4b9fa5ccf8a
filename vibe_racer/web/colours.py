"""Highlighting that holds up no page: a diff is sent plain, and the browser then asks for its colours."""

import json
import subprocess
import sys
import threading
from collections import OrderedDict
from dataclasses import dataclass
from hashlib import sha256

from vibe_racer.web import patches
from vibe_racer.web.patches import Line

_PATIENCE_SECONDS = 8
_KEPT_LINES = 100_000


@dataclass
class Patch:
    key: str
    path: str
    lines: list[Line]
    coloured: list[str] | None = None
    """The HTML of each line, once Pygments has been asked. It is empty if that gave nothing."""


_recent: OrderedDict[str, Patch] = OrderedDict()
_mutex = threading.Lock()


def shown(sources: list[tuple[str, str]]) -> list[Patch]:
    """Each path's patch, parsed. They are kept for a while, for `colour` and for the next look."""
    found = []
    with _mutex:
        for path, text in sources:
            key = sha256(f"{path}\0{text}".encode(errors="replace")).hexdigest()[:24]
            if key not in _recent:
                _recent[key] = Patch(key, path, patches.parse(text))
            _recent.move_to_end(key)
            found.append(_recent[key])
        size = sum(len(patch.lines) + 1 for patch in _recent.values())
        while size > _KEPT_LINES and len(_recent) > len(found):
            size -= len(_recent.popitem(last=False)[1].lines) + 1
    return found


def _lexed(wanted: list[Patch]) -> list[list[str]]:
    """For as many of them as were done in time."""
    work = [(patch.path, [(line.kind, line.text) for line in patch.lines]) for patch in wanted]
    command = [sys.executable, "-P", "-m", "vibe_racer.web.lexing"]
    try:
        output = subprocess.run(
            command, input=json.dumps(work).encode(), capture_output=True, timeout=_PATIENCE_SECONDS
        ).stdout
    except subprocess.TimeoutExpired as late:
        output = late.stdout or b""
    return [json.loads(line) for line in output.split(b"\n")[:-1]]


def colour(keys: list[str]) -> dict[str, list[str]]:
    """By key, the HTML of each line of those patches that could be coloured."""
    known = [patch for key in keys if (patch := _recent.get(key))]
    if wanted := [patch for patch in known if patch.coloured is None]:
        done = _lexed(wanted)
        # The first that is missing is the one that hung or failed, and it is not tried again.
        for patch, html in zip(wanted, [*done, []], strict=False):
            patch.coloured = html
    return {patch.key: patch.coloured for patch in known if patch.coloured}
