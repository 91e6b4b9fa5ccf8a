"""States that were parsed before. YAML is slow, and most of a project's tasks ended long ago."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from vibe_racer import __version__, files, formats
from vibe_racer.errors import Problem
from vibe_racer.tasks import state_file
from vibe_racer.tasks.state import State

_SETTLED_SECONDS = 2  # a file could change again within one tick of a coarse clock


def parse_file(path: Path) -> State:
    return state_file.parse(files.read_text(path), path)


class StateCache:
    def __init__(self, folder: Path) -> None:
        self._file = folder / f"states-{__version__}-{formats.CURRENT}.json"
        self._known: dict[str, Any] = {}
        self._used: dict[str, Any] = {}
        with suppress(ValueError):
            self._known = files.read_record(self._file)

    def read(self, path: Path) -> State:
        try:
            status = path.stat()
        except OSError:
            return parse_file(path)
        key = f"{path} {status.st_ino} {status.st_size} {status.st_ctime_ns}"
        if key in self._known:
            self._used[key] = self._known[key]
            return state_file.from_fields(self._known[key])
        state = parse_file(path)
        if status.st_ctime < time.time() - _SETTLED_SECONDS:
            self._used[key] = state_file.as_fields(state)
        return state

    def save(self) -> None:
        if not self._used.keys() <= self._known.keys():
            with suppress(Problem):
                files.write_record(self._file, **self._used)
