"""A death at one exact moment of the landing queue, where a timed kill would seldom hit."""

import os
import shutil
import sys
import traceback
from itertools import count
from pathlib import Path

from tests.landing_rig import RENAMED, feature, finished, listed, resolves, set_up
from tests.rig import says
from vibe_racer.operations import land, overview
from vibe_racer.operations.clean import clean

MOVES = {"update-ref", "merge"}
KILLED = 9
CASES = {  # what the task changes, and what its base gets meanwhile
    "a clean merge": (feature("one"), feature("theirs")),
    "a conflict": (feature("one") | listed("one"), listed("theirs")),
    "beyond repair": (feature("one"), RENAMED),
}


def prepare(pit, case):
    ours, theirs = CASES[case]
    set_up(pit)
    finished(pit, ours)
    pit.commit(theirs)
    pit.script({"conflicts": resolves(listed("one", "theirs")), "repair": says("I cannot see why.")})


def land_all(pit):
    """As the command does, without Prefect."""
    land.finish_dead_runs(pit.project, pit.seams)
    for task in land.queue(pit.project)[0]:
        if not task.state.delivery.landing:
            land.land(task, pit.seams, is_queued=True)
        pit.drive(task.number)


def _lasting_change(event, arguments):
    """Names the file that is about to be replaced or removed, or the git command that moves a branch."""
    if event in ("os.rename", "os.remove"):
        is_rename = event == "os.rename"
        path = Path(arguments[1] if is_rename else arguments[0])
        # A whole folder is removed by relative names.
        return f"{event} {path.name}" if path.is_absolute() and (is_rename or path.is_file()) else None
    if event == "subprocess.Popen":
        return " ".join(MOVES.intersection(arguments[1]))
    return None


def run_until(pit, moment):
    """Run the queue in a process that dies at that moment. Returns the names of those that it reached."""
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        with os.fdopen(reading) as reached:
            names = reached.read().splitlines()
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == (0 if moment is None else KILLED)
        return names
    moments = count()

    def watch(event, arguments):
        if name := _lasting_change(event, arguments):
            os.write(writing, f"{name}\n".encode())
            if next(moments) == moment:
                os._exit(KILLED)

    try:
        sys.addaudithook(watch)
        land_all(pit)
        os._exit(0)
    finally:
        traceback.print_exc()
        os._exit(1)


def outcome(pit):
    """What the operator finds. It cleans the task away, if that can be done."""
    (row,) = overview.board(pit.project)
    return {
        "the base's commits": pit.git("log", "--format=%T %s", "main"),
        "the board": (row.group, row.status.kind, row.verdict),
        "the checkout's changes": pit.git("status", "--porcelain", "-uno"),
        "the worktree's changes": pit.git("status", "--porcelain", cwd=pit.worktree()),
        "cleaned": bool(clean(row.task)) if row.status.kind == "over" else False,
    }


def differences(pit, folder, choose):
    """For each moment that `choose` takes from all: its name, and how a death there changes the outcome."""
    saved = shutil.copytree(folder, folder.with_name(f"{folder.name}-saved"), symlinks=True)
    names = run_until(pit, None)
    expected = outcome(pit)
    for moment in choose(range(len(names))):
        shutil.rmtree(folder)
        shutil.copytree(saved, folder, symlinks=True)
        run_until(pit, moment)
        try:
            land_all(pit)
            found = {key: value for key, value in outcome(pit).items() if value != expected[key]}
        except Exception as error:
            found = {"raised": repr(error)}
        yield f"{moment}, before {names[moment]}", found
