"""Counts the programs that a drive starts between sessions, which a busy machine does not change."""

import tempfile
from itertools import pairwise
from pathlib import Path
from unittest import mock

_HOOK = """
import os, sys, time

def note(event, arguments):
    if event == "subprocess.Popen":
        with open({log!r}, "a") as log:
            print(time.monotonic(), os.path.basename(arguments[0]), file=log)

if sys.orig_argv[1].endswith("vibe-racer"):
    sys.addaudithook(note)
"""


def programs_in_gaps(racer, drive):
    """For each gap between milestones, the names of the programs. What those start in turn is not seen."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(racer.env, PYTHONPATH=folder):
        log = Path(folder, "log")
        Path(folder, "sitecustomize.py").write_text(_HOOK.format(log=str(log)))
        drive()
        starts = [line.split(" ", 1) for line in log.read_text().splitlines()]
    turns = [turn for turn in racer.turns if turn.lap.startswith("milestone")]
    return [
        [name for moment, name in starts if first.request.at < float(moment) < second.request.at]
        for first, second in pairwise(turns)
        if second.step == 0
    ]
