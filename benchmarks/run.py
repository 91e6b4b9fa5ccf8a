"""Prints a Markdown table of every measurement. Name some groups to run only those."""

import inspect
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from signal import SIGINT
from statistics import median

from benchmarks import cost, growth, measure, proof_census, workload
from benchmarks.measure import show
from tests.console import Console
from tests.rig import APPROVES, COMMAND, SCRIPTS, Racer, answers, does, garage_in, until


def machine(racer):
    show("`python -c pass`", measure.command(racer, sys.executable, "-c", "pass"), original="0.01 s")
    show(
        "`from prefect import flow`",
        measure.command(racer, sys.executable, "-c", "from prefect import flow"),
        original="1.2 s",
    )


def commands(racer):
    show("`--help`", measure.command(racer, COMMAND, "--help"), "s", "0.25 s", "0.12 s")
    show("`new`", measure.median(lambda: racer("new", "Task"), 10), "s", "0.27 s", "0.27 s")
    show("Idle `drive`, 10 tasks", measure.command(racer, COMMAND, "drive"), "s", "0.28 s", "0.28 s")
    show("`pitwall`, 10 tasks", measure.command(racer, COMMAND, "pitwall"), "s", "0.33 s", "0.33 s")


def _begin(racer):
    racer.commit({name: workload.document(name) for name in workload.CONTEXT})
    racer.script(workload.SCRIPTS)
    racer("new", "Workload", "-d", workload.document("00_objective.md"))


def race(racer):
    _begin(racer)
    starts = [measure.to_first_request(racer, lambda: racer("drive"))]
    for file in workload.STOPS:
        racer.tick(file)
        if file == "04_execute.md":
            memory = measure.peak_mebibytes(racer.start("drive", stdout=subprocess.DEVNULL))
        else:
            starts.append(measure.to_first_request(racer, lambda: racer("drive")))
    assert racer.stage() == "need_decision"
    show("Gap between milestones", median(measure.gaps(racer, "milestone")), "s", "1.19 s", "0.6 s")
    show("One-shot `drive` to first request", median(starts), "s", "1.38 s", "2.5 s")
    show("Peak memory of a drive with its agent", memory, "MiB", "332 MiB", "332 MiB")
    racer.script(workload.SCRIPTS)
    racer.put({"plan/04_execute.md": workload.document("04_execute.md")})
    env = racer.env | {
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "CLAUDE_AGENT_SDK_SKIP_VERSION_CHECK": "1",
    }
    memory = measure.peak_mebibytes(
        subprocess.Popen([sys.executable, "-m", "benchmarks.bare", "plan"], cwd=racer.root, env=env)
    )
    show("Gap between bare SDK sessions doing the same turns", median(measure.gaps(racer)))
    show("Peak memory of a bare SDK session", memory, "MiB")


def watch(racer):
    _begin(racer)
    drive, waits = racer.start("drive", "--watch", stdout=subprocess.DEVNULL), []
    for file in workload.STOPS:
        until(
            lambda file=file: (
                (racer.wall()[0]["file"] or "").endswith(file) and racer.wall()[0]["status"] == "pit_stop"
            )
        )
        time.sleep(2)
        waits.append(measure.to_first_request(racer, lambda file=file: racer.tick(file)))
    drive.terminate()
    drive.wait()
    show("Saved tick to first request, under `--watch`", median(waits), "s", "1.38 s", "0.7 s")


def _slowly(scripts):
    return {
        lap: lambda turn, script=script: (time.sleep(1), script(turn))[1] for lap, script in scripts.items()
    }


def parallel(racer):
    racer.commit({name: workload.document(name) for name in workload.CONTEXT})
    racer.script(_slowly(SCRIPTS | workload.SCRIPTS))
    for _ in range(8):
        racer("new", "Workload", "-d", workload.document("00_objective.md"), "--auto")
    apart = measure.seconds(lambda: [racer("drive", "-t", number) for number in (1, 2, 3, 4)])
    together = measure.seconds(lambda: racer("drive", "--all"))
    assert {task["stage"] for task in racer.wall()} == {"fine_tuning"}
    show(
        f"Four tasks at 1 s a reply: {apart:.0f} s one by one, {together:.0f} s together",
        apart / together,
        "×",
        "1 ×",
        "3 ×",
    )


def worker(racer):
    racer("new", "Worker", "-d", "Go.")
    racer("drive")
    console = Console(racer)
    approval = console.filled_in("Approve")
    resume = f"/flow_runs/{console.run['id']}/resume"
    show(
        "Resume in the UI to a worker's first request",
        measure.to_first_request(racer, lambda: console.post(resume, run_input=approval)),
    )
    until(lambda: racer.runs()[0]["state"]["type"] == "PAUSED")
    sweep = (
        "prefect",
        "deployment",
        "run",
        "drive/drive",
        "-p",
        f"project={racer.root}",
        "--watch",
        "--watch-interval",
        1,
    )
    show("A sweep that finds nothing, through Prefect's CLI", measure.seconds(lambda: racer(*sweep)))
    racer.tick("02_design_questions.md")
    show(
        "The same command to a sweep's first request", measure.to_first_request(racer, lambda: racer(*sweep))
    )


def circuits(racer):
    summary = answers(decision="APPROVED", summary="Fine.", findings=[], risks=[], resolutions=[])
    racer.configure(limits={"parallel_sessions": 4})
    for circuit in ("default", "express", "deep", "quality-arbitration", "panel-review"):
        scripts = {f"step: {name}": summary for name in ("diff_review", "second_review", "arbitrate")}
        scripts["step: implement"] = does("echo 'print(1)' > app.py", status=None)
        scripts["step: respond"] = answers(responses=[])
        if circuit == "panel-review":
            scripts["step: plan"] = answers(goal="x", steps=[], files=[], acceptance_criteria=[], risks=[])
            scripts["step: architecture"] = answers(approach="x", decisions=[], constraints=[], risks=[])
            scripts["step: implement"] = answers(
                summary="x", changed_files=[], tests=[], deviations=[], risks=[]
            )
            scripts["step:"] = lambda turn: (time.sleep(5), APPROVES(turn))[1]
        racer.script(scripts)
        total = measure.seconds(lambda circuit=circuit: racer("run", "Greet", "--circuit", circuit))
        assert racer.wall()[-1]["stage"] == "done"
        show(
            f"Gap between steps of `{circuit}` ({total:.0f} s in all)",
            median(measure.gaps(racer)),
            target="0.6 s",
        )
    panel = racer.sessions("step: review_")[0].request.at
    show(
        "The panel's three reviews of 5 s each, to the arbiter's start",
        racer.sessions("step: arbitrate")[0].request.at - panel,
    )


def validation(racer):
    racer.configure(commands={"validate": ["true"]})
    racer.plant_execution(*workload.MILESTONES)
    racer("drive")
    show("Gap between milestones, with one sandboxed check", median(measure.gaps(racer, "milestone")))
    racer.configure(commands={"validate": ["true", "true 2", "true 3"]})
    racer.script()
    racer.plant_execution(*workload.MILESTONES, name="0002_three")
    racer("drive", "-t", 2)
    gap = median(measure.gaps(racer, "milestone"))
    show("Gap between milestones, with three checks that do nothing", gap, target="1.2 s")
    # A run of its own, since counting takes time.
    racer.script()
    racer.plant_execution(*workload.MILESTONES, name="0003_counted")
    started = proof_census.programs_in_gaps(racer, lambda: racer("drive", "-t", 3))
    show("Programs that vibe-racer starts in that gap", median(map(len, started)), "")
    show("Of those, git", median(names.count("git") for names in started), "")


def stopping(racer):
    racer.script({"milestone": does("sleep 300", status=None)})
    racer.plant_execution("M1")

    def cancel(_):
        state = {"state": {"type": "CANCELLING"}, "force": True}
        racer.garage.client().post(f"/flow_runs/{racer.runs()[0]['id']}/set_state", json=state)

    for name, stop, target in (
        ("Ctrl-C", lambda drive: drive.send_signal(SIGINT), "2 s"),
        ("Cancel", cancel, "5 s"),
    ):
        drive = racer.start("drive", stdout=subprocess.DEVNULL)
        racer.wait_for_sleep()
        start = time.monotonic()
        stop(drive)
        drive.wait()
        show(f"{name} to the end of a busy `drive`", time.monotonic() - start, target=target)


GROUPS = [machine, commands, cost.bills, race, watch, parallel, worker, circuits, validation, stopping]
GROUPS += [group for name, group in inspect.getmembers(growth, inspect.isfunction) if name.startswith("of_")]


def main(*names):
    print("| Measure | Ours | Original | Target |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, garage_in(Path(folder, "garage")) as garage:
        first = Racer(garage, Path(folder, "first"))
        first("new", "First", "-d", "Go.")
        show(
            "The first ever `drive` to first request, starting the server",
            measure.to_first_request(first, lambda: first("drive")),
        )
        first("server", "start")
        for group in GROUPS:
            if not names or group.__name__ in names:
                group(Racer(garage, Path(folder, group.__name__).resolve()))


if __name__ == "__main__":
    main(*sys.argv[1:])
