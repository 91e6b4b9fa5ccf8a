"""From Resume to the model, and what sweeps leave behind: python -m benchmarks.console"""

import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from benchmarks import measure
from benchmarks.measure import show
from tests.console import ASKING, left_by_sweeps, planted
from tests.rig import Racer, garage_in, until

RESUMES = 5
SWEEPS = 24
A_DAY = 96


def _resume(console):
    values = console.filled_in("Approve")
    path = f"/flow_runs/{console.run['id']}/resume"
    before = console.state
    time.sleep(1)  # for the last run's process to end
    seconds = measure.to_first_request(console.racer, partial(console.post, path, run_input=values))
    console.wait_for("Needs answers", after=before)
    return seconds


def _bytes_in_use(garage):
    """Of the database, without its free pages; of the other files."""
    with closing(sqlite3.connect(f"file:{garage.data}/server/prefect.db?mode=ro", uri=True)) as database:
        pages, free, size = (
            database.execute(f"pragma {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    others = (
        path for path in garage.data.rglob("*") if path.is_file() and not path.name.startswith("prefect.db")
    )
    return (pages - free) * size, sum(path.stat().st_size for path in others)


def _cpu_seconds(garage, name):
    times = psutil.Process(garage.daemon(name)["pid"]).cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def _idle(garage, seconds=10):
    before = {name: _cpu_seconds(garage, name) for name in ("worker", "server")}
    time.sleep(seconds)
    for name, start in before.items():
        show(f"The idle {name}, of one core", 100 * (_cpu_seconds(garage, name) - start) / seconds, "%")


def _sweeps(console):
    garage = console.racer.garage
    console.racer("pitwall")  # it writes the cache of states, as the first sweep would
    time.sleep(6)  # the server writes events in batches
    rows = left_by_sweeps(garage)
    database, files = _bytes_in_use(garage)
    for _ in range(SWEEPS):
        console.sweep().wait_for("Nothing to do")
    until(lambda: time.sleep(1) or left_by_sweeps(garage)["flow_run"] == rows["flow_run"], 120)
    until(lambda: time.sleep(0.2) or not left_by_sweeps(garage)["orphaned rows"])
    for table, count in left_by_sweeps(garage).items():
        show(f"Left by each empty sweep: {table}", (count - rows[table]) / SWEEPS, "rows")
    database_after, files_after = _bytes_in_use(garage)
    each = (database_after - database) / SWEEPS
    show("Left by each empty sweep, outside the database", (files_after - files) / SWEEPS, "bytes")
    show("Left by each empty sweep, in the database", each / 1024, "KiB")
    show("A day of those, after which events and tokens expire", each * A_DAY / 2**20, "MiB ")


def main():
    print("| | Measured | | Target |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, garage_in(Path(folder) / "garage") as garage:
        racer = Racer(garage, garage.folder / "project")
        racer("server", "start")
        files = {"01_product_questions.md": ASKING}
        consoles = [planted(racer, "need_product", files, f"{n + 1:04d}_task") for n in range(RESUMES)]
        for console in consoles:
            console.wait_for("Needs answers")
        times = [_resume(console) for console in consoles]
        show("From Resume to the first model request, median", statistics.median(times), target="2 s")
        show("The slowest of those", max(times))
        _sweeps(consoles[0])
        _idle(garage)


if __name__ == "__main__":
    main()
