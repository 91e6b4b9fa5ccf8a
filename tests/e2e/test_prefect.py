import http.server
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.console import Console
from tests.rig import (
    SCRIPTS,
    Racer,
    garage_in,
    prefect_client,
    until,
)

REPOSITORY = Path(__file__).parents[2]


def test_a_sweep_moves_what_can_move_and_never_retries_an_error(racer):
    racer.put(
        {
            ".env": "PREFECT_API_URL=http://127.0.0.1:9/api\n",
            "prefect.toml": '[api]\nurl = "http://127.0.0.1:9/api"\n',
        }
    )
    racer.env["PREFECT_API_URL"] = "http://127.0.0.1:9/api"
    racer.plant("error", {}, state="error_stage: ai_objective_review\n")
    racer("new", "Ready", "-d", "Go.")
    racer("new", "Waiting")
    line = f'eval "$(vibe-racer server env)" && prefect deployment run drive/drive -p project="{racer.root}" --watch --watch-interval 1'
    subprocess.run(
        line, shell=True, cwd=racer.root, env=racer.env, check=True, capture_output=True, timeout=120
    )
    assert [racer.stage(n) for n in (1, 2, 3)] == ["error", "need_product", "need_objective"] and len(
        racer.sessions()
    ) == 1
    output = racer(
        "prefect",
        "deployment",
        "run",
        "drive/drive",
        "-p",
        "project=.",
        "--watch",
        "--watch-interval",
        1,
        code=1,
    )
    failed = (
        racer.garage.client()
        .post("/flow_runs/filter", json={"flow_runs": {"name": {"any_": ["sweep of ."]}}})
        .json()
    )
    assert "must be an absolute path" in failed[0]["state"]["message"], output


def test_a_schedule_is_set_listed_and_removed(racer):
    assert "not a cron expression" in racer("schedule", "set", "nightly", code=1)
    racer("schedule", "set", "0 2 1 1 *", "--timezone", "Europe/Paris")
    assert "0 2 1 1 * (Europe/Paris)" in racer("schedule")
    (deployment,) = [
        d for d in racer.garage.client().post("/deployments/filter", json={}).json() if d["schedules"]
    ]
    assert (
        deployment["parameters"] == {"project": str(racer.root)}
        and deployment["work_queue_name"] != "default"
    )
    assert "Removed" in racer("schedule", "remove")
    unit = Path(racer("schedule", "service").split("\n")[0].removeprefix("Wrote "))
    assert unit.is_relative_to(racer.garage.home) and "--foreground" in unit.read_text()


def test_the_shipped_deployment_files_deploy(racer):
    racer.env["PROJECT"] = str(racer.root)
    for file in ("prefect.yaml", "deployments/nightly.yaml"):
        racer("prefect", "--no-prompt", "deploy", "--all", "--prefect-file", REPOSITORY / file)
    client = racer.garage.client()
    nightly = client.get("/deployments/name/drive/nightly").json()
    client.delete(f"/deployments/{nightly['id']}")
    assert (
        nightly["parameters"] == {"project": str(racer.root)}
        and nightly["schedules"][0]["schedule"]["cron"] == "0 2 * * *"
    )


def test_eight_tasks_share_the_session_limit_and_one_failure_disturbs_none(racer):
    busy, most, lock = set(), [], threading.Lock()
    full = threading.Event()

    def counted(turn):
        with lock:
            (busy.discard if turn.step else busy.add)(turn.folder)
            most.append(len(busy))
            if len(busy) == 3:
                full.set()
        full.wait(20)  # on a busy machine the third session can be slow to start
        threading.Event().wait(0 if turn.step else 1.5)
        return (
            [[{"type": "tool_use", "id": "t1", "name": "Glob", "input": {"pattern": "*"}}]]
            if "0003" in turn.folder
            else SCRIPTS["objective review"](turn)
        )

    racer.configure(limits={"parallel_sessions": 3})
    racer.script({"objective review": counted})
    for number in range(1, 9):
        racer.plant("ai_objective_review", {}, f"000{number}_task")
    racer("drive", "--all", code=1)
    assert [racer.stage(n) for n in range(1, 9)] == ["need_product"] * 2 + ["error"] + ["need_product"] * 5
    assert max(most) == 3 and len(racer.runs()) == len(racer.sessions()) == 8


def test_watch_starts_laps_as_files_are_saved_and_notifies_once_for_each_rest(racer):
    messages = []

    class Inbox(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200 if len(messages) == 1 else 500)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Inbox) as inbox:
        threading.Thread(target=inbox.serve_forever, daemon=True).start()
        racer.env["VIBE_RACER_NOTIFY"] = f"json://127.0.0.1:{inbox.server_port}/"
        watch = racer.start("drive", "--watch")
        try:
            until(lambda: "Watching" in watch.stdout.readline())
            racer("new", "Watched", "-d", "Go.")
            until(lambda: messages and racer.wall()[0]["status"] == "pit_stop")
            racer.tick("01_product_questions.md")
            until(lambda: len(messages) == 2 and racer.wall()[0]["status"] == "pit_stop")
        finally:
            watch.send_signal(signal.SIGINT)
            output = watch.communicate(timeout=20)[0]
            inbox.shutdown()
    assert racer.stage() == "need_design" and watch.returncode == 130 and "could not be sent" in output
    assert (
        len(messages) == 2
        and "task 1 needs you" in messages[0]["title"]
        and "01_product_questions.md" in messages[0]["message"]
    )


def test_the_server_refuses_strangers_and_other_origins(racer):
    racer("server", "start")
    client = racer.garage.client()
    with httpx.Client(base_url=client.base_url, trust_env=False) as stranger:
        assert stranger.post("/flow_runs/filter", json={}).status_code in (401, 403)
        assert stranger.get("/admin/settings").status_code == 401
        assert stranger.post("/flows/", json={"name": "x"}, auth=client.auth).status_code == 403
        asked = stranger.options(
            "/flows/", headers={"Origin": "http://other.invalid", "Access-Control-Request-Method": "POST"}
        )
        assert "access-control-allow-origin" not in asked.headers
    assert (racer.garage.data / "server/server.json").stat().st_mode & 0o077 == 0


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def postgres(programs):
    with tempfile.TemporaryDirectory() as folder:
        user, port = {"user": "postgres", "cwd": "/"} if os.getuid() == 0 else {}, free_port()
        if user:
            shutil.chown(folder, "postgres")
        subprocess.run(
            [programs / "initdb", "-U", "racer", "--no-sync", folder], check=True, capture_output=True, **user
        )
        control = [
            programs / "pg_ctl",
            "-D",
            folder,
            "-l",
            f"{folder}/log",
            "-o",
            f"-p {port} -k {folder} -F",
        ]
        subprocess.run([*control, "start"], check=True, capture_output=True, **user)
        try:
            yield f"postgresql+asyncpg://racer@127.0.0.1:{port}/postgres"
        finally:
            subprocess.run([*control, "stop", "-m", "immediate"], capture_output=True, **user)


def test_two_machines_share_a_server_on_postgresql(tmp_path, need):
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    need(found, "PostgreSQL")
    port, auth = free_port(), "team:secret"
    url = f"http://127.0.0.1:{port}"
    team = {"VIBE_RACER_PREFECT_API_URL": f"{url}/api", "VIBE_RACER_PREFECT_AUTH": auth}
    with (
        postgres(Path(found[0]).parent) as database,
        garage_in(tmp_path / "a", **team) as a,
        garage_in(tmp_path / "b", **team) as b,
    ):
        env = {
            "PATH": a.env["PATH"],
            "HOME": str(tmp_path),
            "DATABASE_URL": database,
            "PUBLIC_URL": url,
            "PORT": str(port),
            **team,
        }
        server = subprocess.Popen(
            [REPOSITORY / "deployments/team-server.sh"], env=env, cwd=tmp_path, stdout=subprocess.DEVNULL
        )
        try:
            racers = [Racer(garage, garage.folder / "project") for garage in (a, b)]
            until(lambda: "server: running" in racers[0]("server", "status", code=None), 120)
            for racer in racers:
                racer("new", "Shared", "-d", "Go.")
                racer("drive")
                racer.tick("01_product_questions.md")
            client = prefect_client(url, auth)
            console = Console(racers[0], client)
            console.wait_for("Ready")
            console.press("Resume")
            racers[0](
                "prefect",
                "deployment",
                "run",
                "drive/drive",
                "-p",
                f"project={racers[1].root}",
                "--watch",
                "--watch-interval",
                1,
            )
            until(lambda: [racer.stage() for racer in racers] == ["need_design"] * 2, 90)
            assert [racer.laps for racer in racers] == [["objective review", "product review"]] * 2
            assert len({racer.runs(client)[0]["work_queue_name"] for racer in racers}) == 2
            assert not (a.data / "server/prefect.db").exists()
            racers[0].env["VIBE_RACER_PREFECT_AUTH"] = "team:wrong"
            racers[0].tick("02_design_questions.md")
            assert "refused the password" in racers[0]("drive", code=1)
        finally:
            server.terminate()
            server.wait()
