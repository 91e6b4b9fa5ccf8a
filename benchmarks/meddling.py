"""Whole races with a seeded operator who works at random moments, between SIGKILLs of the drive.

Each line that they write is marked. It must end on the branch or in a place that was printed, and a merge
of the branch must keep every line of the base.

python -m benchmarks.meddling [SEEDS] [FIRST_SEED] [real]

Each drive is a process of its own with real git. With `real` it is the installed command, with Prefect, the
`claude` binary and the sandbox; otherwise it is the engine with the tests' stand-ins.
"""

import multiprocessing
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tests.pit import pit_in
from tests.rig import SCRIPTS, Racer, garage_in
from vibe_racer.errors import Halt
from vibe_racer.tasks.reporting import LineReporter

ACTS_PER_RACE = 14
FOLDER = "plans/0001_sample"
CHORES = ["gc --prune=now", "worktree prune", "stash -u", "clean -fdx", "pack-refs --all"]


class Operator:
    def __init__(self, racer, chance, tally):
        self.racer = racer
        self.chance = chance
        self.tally = tally
        self.worktree = racer.worktree()
        self.marks = []
        self.base_marks = []

    def git(self, *arguments, cwd):
        """As for a person, a command may be refused while the pipeline is using git."""
        done = subprocess.run(["git", *arguments], cwd=cwd, env=self.racer.env, capture_output=True)
        return done.returncode == 0

    def mark(self):
        self.marks.append(f"The operator's line {len(self.marks)}.")
        return self.marks[-1]

    def save(self, path, change):
        """As an editor does, which will not overwrite a file that has changed since it was opened."""
        before = path.read_text()
        draft = path.with_name(f".{path.name}.swp")
        draft.write_text(change(before))
        if path.read_text() != before:
            return self.save(path, change)
        draft.replace(path)

    def answers(self):
        if files := sorted((self.worktree / FOLDER).glob("*_questions.md")):
            mark = self.mark()
            self.save(files[-1], lambda text: text.replace("**Answer:**", f"**Answer:** {mark}", 1))

    def edits_a_document(self):
        mark = self.mark()
        path = self.chance.choice(sorted((self.worktree / FOLDER).glob("0*.md"))[-3:])
        self.save(path, lambda text: text.replace("\n\n", f"\n\n{mark}\n\n", 1))

    def edits_code(self):
        with (self.worktree / "app.txt").open("a") as file:
            file.write(f"{self.mark()}\n")

    def adds_a_file(self):
        path = self.worktree / f"mine-{len(self.marks)}.txt"
        path.write_text(f"{self.mark()}\n")
        return path.name

    def commits(self):
        name = self.adds_a_file()
        self.git("add", name, cwd=self.worktree)
        self.git("commit", "-m", "By hand", name, cwd=self.worktree)

    def merges_the_base(self):
        self.base_marks.append(f"The base's line {len(self.base_marks)}.")
        self.racer.commit({"base.txt": "".join(f"{mark}\n" for mark in self.base_marks)})
        if not self.git("merge", "main", cwd=self.worktree):
            self.git("merge", "--continue", cwd=self.worktree)  # it may have met a lock half way

    def tidies(self):
        self.git(*self.chance.choice(CHORES).split(), cwd=self.racer.root)

    def acts(self):
        acts = [self.answers, self.edits_a_document, self.edits_code, self.adds_a_file, self.commits]
        act = self.chance.choice(
            [*acts, self.edits_a_document, self.merges_the_base, self.tidies, self.tidies]
        )
        act()
        self.tally[act.__name__] += 1

    def ticks(self, file):
        self.save(self.worktree / FOLDER / Path(file).name, lambda text: text.replace("- [ ]", "- [x]"))

    def lost_lines(self, printed):
        racer = self.racer
        kept = "".join(Path(path).read_text() for path in re.findall(r"(?:is kept in|See) (/\S+)", printed))
        kept += racer.git("grep", "-h", "line", racer.branch()) if self.marks else ""
        racer.git("merge", racer.branch())
        base = (racer.root / "base.txt").read_text()
        return [mark for mark in self.marks if mark not in kept] + [
            m for m in self.base_marks if m not in base
        ]


class RealDrives:
    pace = 0.9

    def __init__(self, racer, log):
        self.racer = racer
        self.log = log
        racer("new", "Sample", "-d", "Greet.", "--auto")

    def status(self):
        task = self.racer.wall()[0]
        return task["status"], task["file"], task["reason"]

    def start(self):
        with self.log.open("a") as output:
            self.process = self.racer.start("drive", stdout=output)
        time.sleep(2)  # its imports

    def kill(self):
        was_alive = self.process.poll() is None
        self.process.kill()
        return was_alive

    def wait(self):
        self.process.wait(240)


class QuickDrives:
    pace = 0.2

    def __init__(self, pit, log):
        self.pit = pit
        self.log = log
        pit.new(auto=True)
        pit.script(
            {lap: lambda turn, s=script: (time.sleep(0.04), s(turn))[1] for lap, script in SCRIPTS.items()}
        )

    def status(self):
        status = self.pit.status()
        return status.kind, status.file, status.reason

    def _drive(self):
        with self.log.open("a", buffering=1) as output:
            reporter = LineReporter(lambda event: print(event.text, file=output))
            self.pit.seams = replace(self.pit.seams, reporter=reporter)
            try:
                self.pit.drive()
            except Halt as halt:
                print(f"Halted: {halt}", file=output)

    def start(self):
        self.process = multiprocessing.get_context("fork").Process(target=self._drive)
        self.process.start()

    def kill(self):
        was_alive = self.process.is_alive()
        self.process.kill()
        return was_alive

    def wait(self):
        self.process.join(240)


def race(racer, kind, seed, tally):
    """Returns what went wrong."""
    chance = random.Random(seed)
    log = racer.root.parent / f"{seed}.log"
    log.touch()
    racer.configure(commands={"validate": ["test -f app.txt"]})
    racer.commit({"base.txt": "", ".vibe-racer.yml": (racer.root / ".vibe-racer.yml").read_text()})
    drives = kind(racer, log)
    operator = Operator(racer, chance, tally)
    acts_left = ACTS_PER_RACE
    for _ in range(60):
        status, file, reason = drives.status()
        if status == "over":
            return operator.lost_lines(log.read_text())
        if status not in ("ready", "pit_stop"):
            return [f"{status}: {reason}"]
        if status == "pit_stop":
            operator.ticks(file)
        # Work that begins once the task is done is on no branch, so the operator leaves the last drive alone.
        is_last = "stage: need_decision" in (operator.worktree / FOLDER / "state.yml").read_text()
        drives.start()
        for _ in range(0 if is_last else min(acts_left, chance.randint(1, 3))):
            time.sleep(chance.uniform(0, drives.pace))
            operator.acts()
            acts_left -= 1
        if acts_left and not is_last and chance.random() < 0.7 and drives.kill():
            tally["kills"] += 1
            drives.wait()
            operator.acts()
            acts_left -= 1
        drives.wait()
        if is_last:
            acts_left = 0
    return [f"it never ended: {log.read_text()[-600:]}"]


def main(seeds="100", first="1", real=""):
    tally = Counter()
    sound = 0
    for seed in range(int(first), int(first) + int(seeds)):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
            if real:
                racer = Racer(stack.enter_context(garage_in(folder / "garage")), folder / "project")
                racer("server", "start")
            else:
                racer = stack.enter_context(pit_in(folder))
            racer.env["GIT_EDITOR"] = "true"
            faults = race(racer, RealDrives if real else QuickDrives, seed, tally)
        sound += not faults
        if faults:
            print(f"seed {seed}: {faults}", flush=True)
    print(f"{sound} of {seeds} seeds lost nothing. {dict(tally)}")
    return sound != int(seeds)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
