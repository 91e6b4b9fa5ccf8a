"""The table of action by state in docs/prefect.md, against a real server and worker."""

import json
import os
import signal
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from filelock import FileLock

from tests.console import ASKING, Console, SlowLap, planted
from tests.rig import SCRIPTS, in_turn, says, until

TOMORROW = {"scheduled_time": (datetime.now(UTC) + timedelta(days=1)).isoformat()}


@pytest.fixture(autouse=True)
def server(racer):
    racer("server", "start")


@pytest.fixture
def lap(racer):
    slow = SlowLap(racer)
    yield slow
    slow.finish()


def waiting(racer):
    console = planted(racer, "need_product", {"01_product_questions.md": ASKING})
    console.wait_for("Needs answers")
    return console


def ready(racer):
    console = planted(racer, "ai_objective_review", {})
    console.wait_for("Ready")
    return console


def running(racer, lap):
    console = ready(racer)
    console.press("Resume")
    lap.wait_until_asked()
    return console


def wall(racer):
    (row,) = racer.wall()
    return f"{row['status']}: {row['reason']}"


def replaced(console, name):
    """Delete the run. Another takes its place, and `pitwall` links to that."""
    old = console.run["id"]
    console.press("Delete")
    console.wait_for(name)
    (run,) = console.all_runs
    assert run["id"] != old
    assert run["id"] in console.racer("pitwall")


def copied(console, saying):
    copy = console.press("Copy")
    copy.wait_for("Copy", saying)
    assert len(console.all_runs) == 1
    return copy


def a_sweep_leaves_it_alone(console):
    sessions = len(console.racer.sessions())
    console.sweep().wait_for("Nothing to do")
    assert len(console.racer.sessions()) == sessions


@contextmanager
def frozen_worker(racer):
    worker = racer.garage.daemon("worker")["pid"]
    (private,) = (racer.garage.data / "projects" / racer_id(racer)).glob("0001_*")
    with FileLock(private / "run.lock"):  # so that it is not frozen in the middle of this task
        os.kill(worker, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(worker, signal.SIGCONT)


def racer_id(racer):
    return json.loads((racer.root / ".git/vibe-racer-id").read_text())["id"]


def runner_of(racer):
    """The process that holds the task."""
    (holder,) = (racer.garage.data / "projects" / racer_id(racer)).glob("0001_*/live.json")
    return psutil.Process(json.loads(holder.read_text())["pid"])


def test_a_waiting_task(racer):
    console = waiting(racer)
    replaced(console, "Needs answers")
    assert "01_product_questions.md" in console.artifacts()
    before = console.state
    copied(console, "told to go on")
    console.wait_for("Needs answers", after=before)
    assert not racer.sessions()

    console.press("Cancel")
    console.wait_for("Cancelled", "Retry")
    assert "Cancelled" in wall(racer)
    racer.tick("01_product_questions.md")
    a_sweep_leaves_it_alone(console)
    assert "Cancelled" in wall(racer)
    replaced(console, "Cancelled")
    console.press("Retry")
    console.wait_for("Needs answers")
    assert racer.stage() == "need_design"


def test_a_cancel_holds_though_the_worker_has_not_seen_it(racer):
    console = waiting(racer)
    with frozen_worker(racer):
        console.press("Cancel")
        racer.tick("01_product_questions.md")
        watch = racer.start("drive", "--watch")
        try:
            until(lambda: "Cancelled" in wall(racer))
        finally:
            watch.terminate()
            watch.communicate()
    assert not racer.sessions()
    console.wait_for("Cancelled", "Retry")
    racer("drive")  # a person's own drive goes on with it
    assert racer.stage() == "need_design"


def test_a_task_that_is_ready_or_scheduled(racer):
    console = ready(racer)
    replaced(console, "Ready")
    console.set_state("SCHEDULED", "Scheduled", state_details=TOMORROW)
    replaced(console, "Ready")
    for state in ("Ready", "Scheduled"):
        if state == "Scheduled":
            console.set_state("SCHEDULED", "Scheduled", state_details=TOMORROW)
        console.press("Cancel")
        console.wait_for("Cancelled", "Retry")
        a_sweep_leaves_it_alone(console)
    copy = console.copy(console.run, max_usd=7.5)
    copy.wait_for("Copy")
    console.wait_for("Needs answers")
    assert console.run["parameters"]["max_usd"] == 7.5
    assert racer.laps == ["objective review"]


def test_a_running_task(racer, lap):
    console = running(racer, lap)
    copied(console, "running already")
    console.set_state("SCHEDULED", "AwaitingRetry")  # from a stale tab
    console.wait_for("Running")
    assert len(racer.sessions()) == 1

    console.press("Pause")
    console.wait_for("Paused", "Paused until")
    assert not racer.agents()
    assert "Paused until" in wall(racer)
    a_sweep_leaves_it_alone(console)
    replaced(console, "Paused")
    console.press("Resume")
    lap.wait_until_asked(2)

    console.press("Cancel")
    console.wait_for("Cancelled", "Retry")
    assert not racer.agents()
    assert "Cancelled" in wall(racer)
    until(lambda: any("Cancelled. The work is kept" in line for line in console.logs()))
    assert [line for line in console.logs() if "Crash" in line or "Traceback" in line] == []
    console.press("Retry")
    lap.wait_until_asked(3)

    replaced(console, "Cancelled")
    assert not racer.agents()
    a_sweep_leaves_it_alone(console)


def test_a_pause_ends_when_its_dialog_said_and_a_cancel_outlasts_it(racer, lap):
    console = running(racer, lap)
    console.press("Pause", seconds=5)
    lap.wait_until_asked(2)
    console.press("Pause", seconds=6)
    console.wait_for("Paused")
    console.press("Cancel")
    cancelled = console.wait_for("Cancelled", "Retry")
    with pytest.raises(AssertionError):
        console.wait_for("Running", seconds=7)
    assert console.state == cancelled


def test_a_copy_drives_a_task_that_is_ready_paused_crashed_or_scheduled(racer, lap):
    console = ready(racer)
    copied(console, "told to go on")
    lap.wait_until_asked(1)
    console.press("Pause")
    console.wait_for("Paused")
    until(lambda: wall(racer).startswith("ready"))
    copied(console, "told to go on")
    lap.wait_until_asked(2)
    runner_of(racer).kill()
    console.wait_for("Crashed")
    copied(console, "told to go on")
    lap.wait_until_asked(3)
    console.press("Cancel")
    console.wait_for("Cancelled", "Retry")
    until(lambda: wall(racer).startswith("ready"))
    console.set_state("SCHEDULED", "Scheduled", state_details=TOMORROW)
    lap.finish()
    copied(console, "told to go on")
    console.wait_for("Needs answers")


def test_a_queued_task_stays_queued(racer):
    racer("new", "First")
    racer("new", "Second", "-d", "Go.", "--after", 1)
    console = Console(racer, number=2)
    console.wait_for("Queued")
    console.wait_for("Queued", after=console.press("Resume"))
    replaced(console, "Queued")
    console.press("Cancel")
    console.wait_for("Cancelled", "Retry")
    console.press("Retry")
    console.wait_for("Queued")
    assert not racer.sessions()


def test_cancel_and_stop_end_a_terminals_session(racer, lap):
    console = ready(racer)
    for times, end in enumerate([lambda: console.press("Cancel"), lambda: racer("stop", 1)], 1):
        drive = racer.start("drive")
        lap.wait_until_asked(times)
        end()
        drive.communicate(timeout=30)
        console.wait_for("Cancelled", "Retry")
        assert not racer.agents()
        a_sweep_leaves_it_alone(console)


def test_a_killed_task_shows_as_crashed(racer, lap):
    console = running(racer, lap)
    runner_of(racer).kill()
    console.wait_for("Crashed", "Its process died", seconds=15)
    assert "died" in wall(racer)
    replaced(console, "Crashed")
    lap.finish()
    console.press("Retry")
    console.wait_for("Needs answers")


def test_a_failed_task(racer):
    racer.script({"objective review": in_turn(says("No."), says("No."), SCRIPTS["objective review"])})
    console = ready(racer)
    console.press("Resume")
    console.wait_for("Failed")
    replaced(console, "Failed")
    console.set_state("COMPLETED", "Completed")  # "Change state" changes no task
    console.wait_for("Failed")
    console.wait_for("Failed", after=console.press("Retry"))
    copied(console, "told to go on")
    console.wait_for("Needs answers")
    assert len(racer.sessions()) == 3


def test_a_closed_task(racer):
    console = waiting(racer)
    racer("drop", 1)
    console.wait_for("Dropped")
    console.wait_for("Dropped", after=console.press("Retry"))
    copied(console, "nothing left to do")
    assert not list((racer.garage.data / "worktrees" / racer_id(racer)).iterdir())
    console.press("Delete")
    until(lambda: not list((racer.garage.data / "projects" / racer_id(racer)).glob("*/run.json")))
    assert console.all_runs == []
    assert not racer.sessions()


def sweeping(racer, lap):
    console = ready(racer)
    sweep = console.sweep()
    lap.wait_until_asked()
    return console, sweep


def test_cancel_and_delete_of_a_running_sweep_hold_its_tasks(racer, lap):
    console, sweep = sweeping(racer, lap)
    sweep.press("Copy").wait_for("Nothing to do", "An earlier sweep")
    sweep.press("Cancel")
    sweep.wait_for("Cancelled", "0001_sample")
    console.wait_for("Cancelled", "Retry")
    assert not racer.agents()
    sweep.press("Retry")
    sweep.wait_for("Nothing to do")
    assert len(racer.sessions()) == 1

    second = planted(racer, "ai_objective_review", {}, "0002_second")
    sweep = sweep.press("Copy")
    lap.wait_until_asked(2)
    sweep.press("Delete")
    second.wait_for("Cancelled", "deleted")
    assert not racer.agents()


def test_pause_of_a_sweep_pauses_its_tasks(racer, lap):
    console, sweep = sweeping(racer, lap)
    sweep.press("Pause")
    sweep.wait_for("Paused its tasks", "0001_sample")
    console.wait_for("Paused")
    assert not racer.agents()
    lap.finish()
    console.press("Resume")
    console.wait_for("Needs answers")


def test_a_killed_sweep_shows_as_crashed_and_its_retry_links_its_tasks(racer, lap):
    console, sweep = sweeping(racer, lap)
    runner_of(racer).kill()
    sweep.wait_for("Crashed", "Its process died", seconds=15)
    console.wait_for("Crashed", seconds=15)
    lap.finish()
    sweep.press("Retry")
    sweep.wait_for("Completed", "Moved 1 task: 0001_sample")
    assert f"(/runs/flow-run/{console.run['id']})" in sweep.artifacts()["tasks"]["data"]
    before = console.state
    sweep.press("Delete")
    assert console.state == before


def test_a_scheduled_sweep_that_is_cancelled_or_deleted_moves_nothing(racer):
    console = ready(racer)
    later = {"type": "SCHEDULED", "state_details": TOMORROW}
    sweep = console.sweep(state=later)
    sweep.press("Cancel")
    sweep.wait_for("Cancelled")
    console.sweep(state=later).press("Delete")
    assert wall(racer).startswith("ready: Not running")
    assert not racer.sessions()
    sweep = console.sweep(state=later)
    sweep.press("Copy").wait_for("Completed", "Moved 1 task")
    assert sweep.state["type"] == "SCHEDULED"
    sweep.press("Delete")
