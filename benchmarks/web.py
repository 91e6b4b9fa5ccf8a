"""How quickly the page answers, in its own process and over HTTP: `python -m benchmarks.web`."""

import os
import random
import re
import statistics
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from benchmarks import measure
from tests.pit import pit_in
from tests.rig import does
from vibe_racer.flows.server import web_address, web_daemon

_TASKS = 200


def _module(number, lines):
    """Python that is the same in each run, with a usual share of names, strings and comments."""
    pick = random.Random(number).randrange
    shape = 'def step_{0}(lap, gap={1}):\n    """Close the gap."""\n    if lap.time > {1}:  # too slow\n'
    shape += '        return f"lap {{lap.name}} loses {{gap * {0}:.3f}}"\n\n'
    return "".join(shape.format(pick(10**6), pick(1000)) for _ in range(lines // 5))


def _fill(pit):
    """Task 1 has a 5,000-line diff, and task 2 one of 50 MB. The rest wait at pit stops, with worktrees."""
    pit.script({"step: implement": does("true", status=None)})
    for number, files, lines in ((1, 20, 250), (2, 50, 35_000)):
        pit.run("express")
        pit.put({f"laps/part_{n}.py": _module(n, lines) for n in range(files)}, pit.worktree(number))
        pit.git("add", "laps", cwd=pit.worktree(number))
        pit.git("commit", "-m", "Add laps", cwd=pit.worktree(number))
    pit.script()
    pit.run("race")
    pit.run("race", auto=True)
    for number in range(5, _TASKS + 1):
        # A copy of task 3, which waits for answers, or of task 4, which waits for a review.
        model = pit.task(3 + number % 2)
        name = f"{number:04d}_sample"
        tree = model.worktree.with_name(name)
        pit.git("worktree", "add", "-b", f"vibe-racer/{name}", str(tree), model.branch)
        pit.git("mv", model.plan_dir, f"plans/{name}", cwd=tree)
        pit.git("commit", "-m", "Copy a task", cwd=tree)
    time.sleep(2)  # a state that was saved just now is not cached


def _row(name, action, process, target="", times=7):
    first = measure.seconds(action)
    before = sum(process.cpu_times()[:4])
    later = statistics.median(measure.seconds(action) for _ in range(times))
    cpu = (sum(process.cpu_times()[:4]) - before) / times
    print(f"| {name} | {first:.2f} s | {later:.2f} s | {cpu:.2f} s | {target} |", flush=True)


def _measure(pit, client):
    process = web_daemon.daemon().process()
    board = client.get("/login", params={"key": web_address.known().secret}).headers["location"]
    small, huge, asking = (board.rstrip("/") + web_address.task_path(pit.task(n)) for n in (1, 2, 3))

    def get(path):
        return client.get(path).raise_for_status().text

    print("| Page | First | Then, median | CPU, with git | Target |\n|---|--:|--:|--:|--:|")
    _row(f"The board, {_TASKS} open tasks", lambda: get(board), process, "0.3 s")
    _row("A pit stop with questions", lambda: get(asking), process)
    _row("A task with a 5,000-line diff", lambda: get(small), process, "0.3 s")
    keys = "&".join(f"key={key}" for key in re.findall(r'data-colour="(\w+)"', get(small)))
    _row("Its colours, fetched afterwards", lambda: get(f"{board}colours?{keys}"), process)
    _row("A task with a 50 MB diff", lambda: get(huge), process, times=3)
    assert get(board).count('<a class="row') == _TASKS
    assert get(small).count('<div class="add"') == 5000
    assert sum(file.stat().st_size for file in pit.worktree(2).glob("laps/*")) >= 50e6
    print(f"\nThe page's process then holds {psutil.Process(process.pid).memory_info().rss >> 20} MiB.")


def main():
    with tempfile.TemporaryDirectory() as folder, pit_in(Path(folder)) as pit:
        _fill(pit)
        web_daemon.ensure(os.environ, [])
        try:
            with httpx.Client(base_url=web_address.known().local, trust_env=False, timeout=60) as client:
                _measure(pit, client)
        finally:
            web_daemon.daemon().stop()


if __name__ == "__main__":
    main()
