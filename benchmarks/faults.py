"""Kill a process at seeded random moments of whole races, and compare each branch with an undisturbed one.

python -m benchmarks.faults [KILLS] [FIRST_SEED]
"""

import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import psutil

from tests.rig import Racer, garage_in, until

KILLS_PER_RACE = 15
VICTIMS = ["drive"] * 6 + ["drive and its children"] * 2 + ["claude"] * 3 + ["server"]


def outcome(racer):
    """The commits and every file, except the two that hold times and costs."""
    files = racer.git("ls-tree", "-r", racer.branch()).splitlines()
    return racer.subjects(), [line for line in files if not re.search(r"state\.yml|run-brief\.md", line)]


def is_claude(process):
    with suppress(psutil.Error):
        return process.name() == "claude"
    return False


def kill(racer, drive, victim):
    with suppress(psutil.Error):
        process = psutil.Process(drive.pid)
        daemons = {racer.garage.daemon(name)["pid"] for name in ("server", "worker")}
        if victim == "claude":  # it lives for only a part of each lap
            until(lambda: drive.poll() is not None or any(map(is_claude, process.children())))
        children = [child for child in process.children() if child.pid not in daemons]
        targets = {
            "drive": [process],
            "drive and its children": [process, *children],
            "claude": list(filter(is_claude, children)),
            "server": [psutil.Process(racer.garage.daemon("server")["pid"])],
        }[victim]
        if targets and drive.poll() is None:
            targets[0].kill()
            for target in targets[1:]:
                with suppress(psutil.Error):
                    target.kill()
            return True
    return False


def race(garage, folder, chance, kills, tally):
    racer = Racer(garage, folder)
    racer.configure(commands={"validate": ["test -f app.txt"]})
    racer("new", "Sample", "-d", "Greet.", "--auto")
    log, deadline = folder.parent / f"{folder.name}.log", time.monotonic() + 900
    while (task := racer.wall()[0])["status"] != "over":
        assert task["status"] in ("ready", "pit_stop") and time.monotonic() < deadline, (
            task,
            log.read_text()[-3000:],
        )
        if task["status"] == "pit_stop":
            racer.tick(Path(task["file"]).name)
        with log.open("a") as output:
            drive = racer.start("drive", stdout=output)
        victim = None
        if kills:
            # Time from the moment that it holds the task: a kill during its imports would prove nothing.
            live = garage.data / "projects" / racer.worktree().parent.name / "0001_sample/live.json"
            until(lambda drive=drive, live=live: drive.poll() is not None or holds(live, drive.pid))
            time.sleep(chance.uniform(0, 1.4))
            if kill(racer, drive, victim := chance.choice(VICTIMS)):
                tally[victim] += 1
                kills -= 1
                while (
                    kills and victim in ("claude", "server") and drive.poll() is None
                ):  # it goes on, so go on
                    time.sleep(chance.uniform(0.5, 2.5))
                    if kill(racer, drive, victim := "drive"):
                        tally[victim] += 1
                        kills -= 1
        drive.wait(240)
        if victim != "drive and its children":  # that takes the watchdog too, and the next drive must tidy up
            until(lambda: not racer.agents(), 10)
    assert not racer.agents()
    return racer


def holds(live, pid):
    with suppress(FileNotFoundError):
        return f'"pid": {pid}' in live.read_text()
    return False


def main(wanted=100, seed=1):
    tally, equal, races = Counter(), 0, 0
    with tempfile.TemporaryDirectory() as name, garage_in(Path(name, "garage")) as garage:
        calm = race(garage, Path(name, "calm"), None, 0, tally)
        expected, laps = outcome(calm), calm.laps
        while (before := tally.total()) < wanted:
            kills, races = min(KILLS_PER_RACE, wanted - before), races + 1
            racer = race(garage, Path(name, f"seed-{seed}"), random.Random(seed), kills, tally)
            # A kill may cost the session that it cuts short, and never a finished lap.
            in_order = [lap for lap, _ in groupby(racer.laps)] == laps
            same = (
                outcome(racer) == expected
                and in_order
                and len(racer.laps) <= len(laps) + tally.total() - before
            )
            equal += (tally.total() - before) * same
            print(
                f"seed {seed}: {tally.total() - before} kills,",
                "equal" if same else (outcome(racer), racer.laps),
                flush=True,
            )
            seed += 1
    print(f"{equal} of {tally.total()} kills, in {races} races, left the branch equal. Killed: {dict(tally)}")
    return equal != tally.total()


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
