"""The same paths at ten times the usual size and beyond."""

import os
import subprocess
import time
from statistics import median

import psutil

from benchmarks import measure, workload
from benchmarks.measure import show
from tests import actions
from tests.rig import COMMAND, QUESTIONS, does
from vibe_racer.guard.decide import refusal
from vibe_racer.guard.policy import Policy


def of_tasks(racer):
    racer("new", "Finished", "-d", "Go.", "--auto")
    for file in ("05_qa.md", "06_decision.md", None):
        racer("drive")
        if file:
            racer.tick(file)
    racer.commit({f"plans/{number:04d}_old/state.yml": racer.read("state.yml") for number in range(2, 951)})
    for _ in range(50):
        racer("new", "Task")
    show(
        "`pitwall`, 1,000 tasks of which 50 have worktrees",
        measure.command(racer, COMMAND, "pitwall"),
        "s",
        "0.51 s",
        "0.51 s",
    )
    show("Idle `drive`, the same", measure.command(racer, COMMAND, "drive"))
    watch = psutil.Process(racer.start("drive", "--watch", stdout=subprocess.DEVNULL).pid)
    time.sleep(12)
    memory, _ = watch.memory_info().rss, watch.cpu_percent()
    time.sleep(seconds := int(os.environ.get("IDLE_SECONDS", "60")))
    show(f"Idle `--watch` on the same, for {seconds} s: share of one core", watch.cpu_percent(), "%")
    show("The same: memory gained", (watch.memory_info().rss - memory) / 2**20, "MiB")
    watch.terminate()
    watch.wait()


def _finished_branches(racer, count):
    """Tasks that each add a file, and of which every fifth changes a line that the base changes too."""
    for number in range(1, count + 1):
        racer("new", f"Task {number}")
        changes = {f"part{number}.txt": "new\n" * 60} | ({} if number % 5 else {"app.txt": "theirs\n"})
        racer.put(changes, racer.worktree(number))
        racer.edit("state.yml", "stage: need_objective", "stage: done\nverdict: merge-ready", number)
        racer.git("add", "-A", cwd=racer.worktree(number))
        racer.git("commit", "-qm", "Work", cwd=racer.worktree(number))
        racer.commit({"app.txt": f"{number}\n"})


def of_mornings(racer):
    _finished_branches(racer, 50)
    time.sleep(2)  # until states count as settled, and are cached

    def after_a_commit():
        racer.git("commit", "--allow-empty", "-qm", "Move")
        return measure.seconds(lambda: racer("pitwall"))

    moved = median(after_a_commit() for _ in range(5))
    show("`pitwall`, 50 open tasks from 50 commits, after the base has moved", moved, target="0.5 s")
    show("The same, again", measure.command(racer, COMMAND, "pitwall"), target="0.5 s")
    show("`diff`", measure.command(racer, COMMAND, "diff", "1"))
    show("`sync`, a clean merge with no checks", measure.seconds(lambda: racer("sync", 1)))
    show("`land`, the same", measure.seconds(lambda: racer("land", 2)))
    show("`clean`, of 50 tasks with one landed", measure.seconds(lambda: racer("clean")))


def of_milestones(racer):
    racer.plant_execution(*(f"M{number}" for number in range(1, 101)))
    memory = measure.peak_mebibytes(racer.start("drive", stdout=subprocess.DEVNULL))
    gaps = measure.gaps(racer, "milestone")
    assert racer.stage() == "fine_tuning"
    show("100 milestones: gap among the first ten", median(gaps[:10]))
    show("100 milestones: gap among the last ten", median(gaps[-10:]))
    show("100 milestones: peak memory", memory, "MiB")


def of_documents(racer):
    racer.plant("need_product", {"01_product_questions.md": ""})
    for size in (0.1, 1, 4.9):
        block = f"{workload.prose('x', 400)}\n{QUESTIONS}\n"
        text = block * int(size * 1e6 / len(block)) + "- [ ] Ready to advance to Product Review\n"
        (racer.folder() / "01_product_questions.md").write_text(text)
        show(f"`tick` on a questions file of {size} MB", measure.median(lambda: racer("tick", 1), 3))


def of_commits(racer):
    racer.commit({"make.sh": "mkdir d$1; for n in $(seq $1); do echo line $n of $1 > d$1/$n.txt; done"})
    racer.script({"milestone m1": does("sh make.sh 500"), "milestone m2": does("sh make.sh 5000")})
    racer.plant_execution("M1", "M2", "M3")
    racer("drive")
    for count, gap in zip(("500", "5,000"), measure.gaps(racer, "milestone"), strict=True):
        show(f"Gap after a milestone that adds {count} files", gap)


def of_repositories(racer):
    racer.put({f"src/{n // 100}/{n}.txt": f"{n}\n" for n in range(50_000)})
    racer.git("add", "src")
    racer.git("config", "gc.auto", "0")  # or a later commit starts a gc, for which we would wait
    racer.git("commit", "-qm", "Add files")
    show("`new` in a repository of 50,000 files", measure.median(lambda: racer("new", "Task"), 3))
    racer.plant_execution("M1", "M2", "M3", name="0009_large")
    show(
        "The first `drive` there, to first request",
        measure.to_first_request(racer, lambda: racer("drive", "-t", 9)),
    )
    show("Gap between milestones there", median(measure.gaps(racer, "milestone")))
    racer.tick("05_qa.md", 9)
    racer("drive", "-t", 9)
    racer.commit({"more.txt": "more\n"})
    show("`diff` there", measure.seconds(lambda: racer("diff", 9)))
    show("`land` there, after the base has moved", measure.seconds(lambda: racer("land", 9)))


def of_commands(racer):
    root = racer.root
    policy = Policy("code", ("Bash",), root, root, root / "plans/0001_x", root / "scratch", racer.garage.home)

    def judge(command):
        return measure.median(lambda: refusal(policy, "Bash", {"command": command}, root), 3) * 1000

    times = [judge(command) for command in actions.ORDINARY]
    show("The guard on an ordinary command, median", median(times), "ms", target="2 ms")
    show("The guard on an ordinary command, slowest", max(times), "ms", target="2 ms")
    show("The guard on 100 KB of commands", judge("cat a/b.txt; " * 7600), "ms")
    show("The guard on a 1 MB command, which it refuses", judge("x" * 1_000_000), "ms", target="1,000 ms")
