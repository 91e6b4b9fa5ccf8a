import os
import resource
import signal
import socket
import time

import psutil
import pytest

from tests.rig import Racer, does, garage_in, in_turn, milestone, until
from vibe_racer.rehearsal.api import Failure, Reply, text
from vibe_racer.rehearsal.model import bash, write

SIXTY_CENTS = {"input_tokens": 150_000, "output_tokens": 0}
SLEEPS = does("echo kept > partial.txt; sleep 300", status=None)


def test_failed_sessions_count_and_the_cap_stops_the_third(racer):
    racer.configure(limits={"task_usd": 1})
    racer.script({"objective review": lambda turn: [Reply([text("No.")], usage=SIXTY_CENTS)]})
    racer("new", "Costly", "-d", "Spend.")
    racer("drive", code=1)
    racer("drive", "--retry", code=None)
    output = racer("drive", "--retry")
    assert len(racer.sessions()) == 2 and racer.stage() == "need_operator"
    assert (
        "$1.20" in racer("pitwall")
        and "limits.task_usd" in output
        and "- [ ] Raise" in racer.read("operator.md")
    )
    racer.configure(limits={"task_usd": 5})
    racer.script()
    racer.tick("operator.md")
    racer("drive")
    assert racer.stage() == "need_product" and racer.state()["spend"]["objective"]["sessions"] == 3


def test_the_drives_cap_ends_a_session_that_would_go_on_for_ever(racer):
    racer.configure(limits={"drive_usd": 1})
    racer.script(
        {"milestone": lambda turn: [Reply([bash(f"echo {n}")], usage=SIXTY_CENTS) for n in range(50)]}
    )
    racer.plant_execution("M1")
    assert "limits.drive_usd" in racer("drive")
    assert racer.wall()[0]["cost_usd"] == pytest.approx(1.2, abs=0.01)


def test_a_silent_session_is_ended_and_its_edits_kept(racer):
    def goes_silent(turn):
        time.sleep(14 * turn.step)
        return [[write("partial.txt", "kept")]]

    racer.configure(limits={"idle_minutes": 0.15})  # long enough to start on a busy machine
    racer.script({"milestone": goes_silent})
    racer.plant_execution("M1")
    assert "idle_minutes" in racer("drive", code=1)
    assert racer.on_branch("partial.txt") == "kept" and racer.subjects() == ["partial work (error)"]


def test_a_usage_limit_holds_every_task_until_its_reset(racer):
    racer.env |= {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy", "CLAUDE_CODE_MAX_RETRIES": "0"}
    reset = []

    def limited(turn):
        reset.append(int(time.time()) + 7)
        if time.time() > reset[0]:
            return milestone(turn)
        unified = {"status": "rejected", "reset": str(reset[0]), "representative-claim": "five_hour"}
        return [
            Failure(
                429, headers={f"anthropic-ratelimit-unified-{key}": value for key, value in unified.items()}
            )
        ]

    racer.script({"milestone": limited})
    for number in (1, 2, 3):
        racer.plant_execution("M1", "G1", "M2", name=f"000{number}_task")
    output = racer("drive", "--all")
    assert all(f"[{n}]   ! Usage limit reached. Waiting until" in output for n in (1, 2, 3))
    assert all(
        racer.statuses(n)["M1"] == "done" and "still open" not in racer.read("run-brief.md", n)
        for n in (1, 2, 3)
    )
    assert len(racer.sessions()) <= 6


def test_an_overload_backs_off_and_continues_the_same_conversation(racer):
    failures = [Failure(529)] * 3

    def flaky(turn):
        work, *rest = milestone(turn)
        return [
            [bash("echo once >> count.txt")],
            failures.pop() if failures and turn.step == 1 else work,
            work,
            *rest,
        ]

    racer.script({"milestone": flaky})
    racer.plant_execution("M1", "G1", "M2")
    assert "Going on in" in racer("drive")
    assert racer.on_branch("count.txt") == "once" and racer.statuses()["M1"] == "done"


def test_failures_that_waiting_cannot_cure_stop_at_once(racer):
    del racer.env["CLAUDE_CODE_MAX_RETRIES"]
    racer("new", "Doomed", "-d", "Fail.")
    for failure, remedy in (
        (Failure(401), "ANTHROPIC_API_KEY"),
        (Failure(403), "refused"),
        (Failure(400, "Your credit balance is too low to access the Anthropic API."), "no credit"),
        (Failure(404, "model: nonesuch"), "`models`"),
    ):
        racer.script({"objective review": lambda turn, failure=failure: [failure]})
        assert remedy in racer("drive", "--retry", code=1)
        assert len(racer.turns) < 8 and remedy in racer.wall()[0]["reason"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_orphan_and_the_next_drive_continues(racer, sent):
    costly = lambda turn: [Reply(SLEEPS(turn)[0], usage={"output_tokens": 120_000})]
    racer.script({"milestone m2": in_turn(costly, milestone)})
    racer.plant_execution("M1", "M2")
    drive = racer.start("drive", start_new_session=True)
    racer.wait_for_sleep()
    assert racer.wall()[0]["status"] == "running"
    racer("drive", "-t", 1, code=1)
    (os.killpg if sent == signal.SIGINT else os.kill)(drive.pid, sent)
    drive.communicate(timeout=10)
    assert drive.returncode == (-9 if sent == signal.SIGKILL else 128 + sent)
    until(lambda: not racer.agents(), 10)
    assert racer.wall()[0]["status"] == "ready"
    racer("revise", 1, "Call it hello.")
    racer("drive")
    again = racer.sessions("milestone m2")[1]
    assert "sleep 300" in str(again.request.body["messages"])
    assert "may be half done" in again.prompt
    assert "Call it hello." in again.prompt
    assert 2.4 <= racer.wall()[0]["cost_usd"] < 3.1  # the binary's figure or our estimate, and only once
    assert racer.laps == ["milestone m1", "milestone m2", "milestone m2", "qa review"]
    assert racer.on_branch("partial.txt") == "kept" and not {".bashrc", ".gitmodules"} & set(racer.tree())
    (run,) = racer.runs()
    until(lambda: "RUNNING" not in {lap["state_type"] for lap in racer.of_run("task_runs", run)})


def test_a_row_marked_done_just_before_a_crash_is_still_checked(racer):
    racer.configure(commands={"validate": ["test ! -f broken.txt"]})
    lies = lambda turn: [does("touch broken.txt")(turn)[0], [bash("sleep 300")]]
    racer.script({"milestone": in_turn(lies, does("rm broken.txt"))})
    racer.plant_execution("M1", "G1", "M2")
    drive = racer.start("drive")
    racer.wait_for_sleep()
    drive.kill()
    drive.communicate()
    racer("drive")
    assert "The checks failed" in racer.sessions()[1].prompt and "broken.txt" not in racer.tree()


def test_a_drive_outlives_its_binary_its_server_and_its_database(tmp_path):
    with garage_in(tmp_path / "garage") as garage:
        racer = Racer(garage, tmp_path / "project")

        def after_a_death(turn):
            return [[bash("echo kept > partial.txt; sleep 300")], *milestone(turn)[:1] * 2]

        racer.script({"milestone m1": after_a_death})
        racer.plant_execution("M1", "M2")
        drive = racer.start("drive")
        racer.wait_for_sleep()
        os.kill(garage.daemon("server")["pid"], signal.SIGKILL)
        next(p for p in psutil.Process(drive.pid).children() if p.name() == "claude").kill()
        output = drive.communicate(timeout=120)[0]
        assert drive.returncode == 0 and racer.stage() == "fine_tuning", output
        assert racer.laps == ["milestone m1", "milestone m2", "qa review"]

        for file in (garage.data / "server").glob("prefect.db*"):
            file.unlink()
        racer.tick("05_qa.md")
        racer("drive")
        racer("server", "stop")
        with socket.create_server(("127.0.0.1", garage.daemon("server")["port"])):  # its port is now in use
            racer("server", "start")
        assert racer.stage() == "need_decision" and racer.runs()[0]["state"]["name"] == "Needs checklist"
        pids = [garage.daemon(name)["pid"] for name in ("server", "worker")]
        racer("server", "stop")
        assert not [
            pid for pid in pids if psutil.pid_exists(pid) and psutil.Process(pid).status() != "zombie"
        ]
        assert "server: stopped" in racer("server", "status", code=1)


def test_a_stale_git_lock_or_a_full_disk_gives_a_clear_message_and_loses_nothing(racer):
    racer("new", "Locked", "-d", "Go.")
    lock = racer.root / racer.git("rev-parse", "--absolute-git-dir", cwd=racer.worktree()) / "index.lock"
    lock.touch()
    assert f"delete {lock}" in racer("drive", code=1)
    lock.unlink()
    racer("drive")
    assert racer.laps == ["objective review"] and racer.subjects()[-1] == "objective review"

    racer.tick("01_product_questions.md")
    assert "too large" in racer(
        "drive", code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
    )
    assert racer.stage() == "need_product"
    racer("drive")
    assert racer.stage() == "need_design"
