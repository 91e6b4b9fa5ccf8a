# mypy: ignore-errors
# ruff: noqa: PTH118
# This runs in the project's own Python, which may be much older than ours.
"""Writes the results of one run of a Python test runner, in the form that `records.py` reads."""

import json
import os
import re

VARIABLE = "VIBE_RACER_RESULTS"
_NOT_LOADED = re.compile(r"(?:ImportError|ModuleNotFoundError)\b|AttributeError: module '[\w.]+' has no attr")
# Tests replace these, and a result may be written while they do.
_write = os.write
_dumps = json.dumps


class Record:
    def __init__(self, folder):
        self.folder = folder
        name = f"python-{os.urandom(8).hex()}.jsonl"
        self.descriptor = os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)

    def add(self, file, names, status):
        self._put({"file": file, "names": names, "status": status})

    def close(self, finished):
        if finished:
            self._put({"finished": True})
        os.environ[VARIABLE] = self.folder

    def _put(self, fields):
        try:
            _write(self.descriptor, (_dumps(fields) + "\n").encode())
        except OSError:  # a test closed our descriptor; the run then counts as unfinished
            return


def drop_pytest_fallback():
    """Takes away the option that makes pytest report when our plug-in cannot load."""
    fallback = os.environ.get("VIBE_RACER_PYTEST_FALLBACK")
    if fallback and "PYTEST_ADDOPTS" in os.environ:
        os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(fallback, "").strip()


def claim():
    """A record, for the outermost runner only: the variable is gone while it runs its tests."""
    folder = os.environ.pop(VARIABLE, None)
    drop_pytest_fallback()
    try:
        return Record(folder) if folder else None
    except OSError:
        return None


def failure(exception):
    """The status for an exception, given as `Name: message`. An import inside a test is still an import."""
    return "error" if _NOT_LOADED.match(exception) else "failed"
