"""Clocks and gauges."""

import statistics
import subprocess
import time
from contextlib import suppress
from itertools import pairwise

import psutil


def show(name, value, unit="s", original="", target=""):
    figure = f"{value:,.0f}" if unit in ("", "MiB", "KB") else f"{value:.2f}"
    print(f"| {name} | {figure} {unit} | {original} | {target} |".replace("  |", " |"), flush=True)


def seconds(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def median(action, times=7):
    return statistics.median(seconds(action) for _ in range(times))


def command(racer, *arguments):
    return median(
        lambda: subprocess.run(arguments, cwd=racer.root, env=racer.env, check=True, capture_output=True)
    )


def to_first_request(racer, action):
    seen, start = len(racer.garage.model.turns), time.monotonic()
    action()
    while len(racer.garage.model.turns) == seen:
        time.sleep(0.005)
    return racer.garage.model.turns[seen].at - start


def gaps(racer, lap=""):
    """From one session's last request to the next one's first."""
    pairs = pairwise(turn for turn in racer.turns if turn.lap.startswith(lap))
    return [second.request.at - first.request.at for first, second in pairs if second.step == 0]


def peak_mebibytes(process):
    """The resident memory of a process and its children together, sampled until it ends."""
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            family = [parent, *(child for child in parent.children() if child.name() == "claude")]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    return peak / 2**20
