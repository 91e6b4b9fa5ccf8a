"""Land ten tasks on one repository while killing the queue, and check each commit in a fresh clone.

python -m benchmarks.landing [KILLS] [SEED]

Half of the tasks conflict in one list. Task 3 renames a function that tasks 6 and 8 call, which merges
cleanly and breaks their tests: 6 is repaired, and 8 cannot be.
"""

import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.faults import kill
from tests.landing_rig import CORE, feature, listed, passes_in_a_fresh_clone, resolves, set_up
from tests.proof_rig import makes
from tests.rig import Racer, garage_in, says, until

CIRCUIT = "steps:\n  - {name: implement, prompt: implement, access: write}\n"
KEEP_BOTH = r"sed -i -e '/^|||||||/,/^=======/d' -e '/^<<<<<<<\|^>>>>>>>/d' names.py"
HELPER = "\n\ndef helper(x):\n    return 2 * x\n"
TASKS = range(1, 11)
BEYOND_REPAIR = 8


def number_of(turn):
    return int(Path(turn.folder).name[:4])


def change(number):
    name = f"part{number}"
    files = feature(name) | (listed(name) if number % 2 else {})
    if number == 3:
        files["core.py"] = CORE + HELPER.replace("helper", "assist")
    if number in (6, BEYOND_REPAIR):
        files[f"{name}.py"] = files[f"{name}.py"].replace("double", "helper")
    return files


def repair(turn):
    if number_of(turn) == BEYOND_REPAIR:
        return says("I cannot see why.")(turn)
    return makes({}, "sed -i s/helper/assist/ part*.py")(turn)


def build(racer):
    set_up(racer)
    racer.commit({"core.py": CORE + HELPER, "vibe-racer-circuits/short.yml": CIRCUIT})
    racer.script(
        {
            "step: implement": lambda turn: makes(change(number_of(turn)))(turn),
            "conflicts": resolves({}, KEEP_BOTH),
            "repair": repair,
        }
    )
    for number in TASKS:
        racer("new", f"Add part {number}", "-d", "Go.", "--circuit", "short")
    racer("drive", "--all")
    assert [task["verdict"] for task in racer.wall()] == ["merge-ready"] * len(TASKS), racer.wall()


def land_all(racer, chance, kills, log):
    tally = Counter()
    while True:
        with log.open("a") as output:
            queue = racer.start("land", "--all", stdout=output)
        if tally.total() == kills:
            queue.wait(900)
            return tally
        lives = racer.garage.data / "projects"
        until(lambda queue=queue, lives=lives: queue.poll() is not None or any(lives.glob("*/*/live.json")))
        time.sleep(chance.uniform(0.5, 9))
        if not kill(racer, queue, victim := chance.choice(["drive", "drive and its children"])):
            return tally
        tally[victim] += 1
        queue.wait()
        assert racer.git("fsck", "--no-dangling", "--no-progress") == ""


def main(kills=12, seed=1):
    with tempfile.TemporaryDirectory() as name, garage_in(Path(name, "garage")) as garage:
        racer = Racer(garage, Path(name, "project"))
        build(racer)
        start = racer.git("rev-parse", "main")
        racer.put({"README.md": "An edit of mine\n"})
        began = time.monotonic()
        tally = land_all(racer, random.Random(seed), kills, log := Path(name, "land.log"))
        seconds = time.monotonic() - began
        commits = racer.git("rev-list", "--reverse", f"{start}..main").split()
        subjects = racer.git("log", "--reverse", "--format=%s", f"{start}..main").splitlines()
        passing = sum(passes_in_a_fresh_clone(racer, commit, Path(name, commit)) for commit in commits)
        names = racer.git("show", "main:names.py")
        groups = [task["group"] for task in racer.wall()]
        facts = {
            "each landed once, in order": subjects == [f"Add part {n}" for n in TASKS if n != BEYOND_REPAIR],
            "every commit passes": passing == len(commits),
            "no side of a conflict is lost": all(f'"part{n}"' in names for n in TASKS if n % 2),
            "the broken one is set aside": groups[BEYOND_REPAIR - 1] == "needs you",
            "the others are finished": groups.count("finished") == len(TASKS) - 1,
            "the checkout has only my edit": racer.git("status", "--porcelain", "-uno") == "M README.md",
        }
        failed = [fact for fact, holds in facts.items() if not holds]
        if failed:  # the cause comes last, since a long log is read from its end
            print(log.read_text()[-6000:], subjects, groups, f"Not so: {'; '.join(failed)}", sep="\n")
        print(f"{passing} of {len(commits)} commits pass, after {tally.total()} kills and {seconds:.0f} s.")
        return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
