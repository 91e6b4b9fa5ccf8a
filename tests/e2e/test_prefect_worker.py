"""The worker: sweeps with no path, what they leave behind, and a server that is hard to reach."""

import http.server
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx
import psutil

from tests.console import ASKING, Console, left_by_sweeps, planted
from tests.rig import SCRIPTS, Racer, garage_in, in_turn, says, until


@contextmanager
def flaky_proxy(target):
    """It lets no websocket through, and answers 503 to as many changes of state as `refusals` has entries."""
    refusals = []
    upstream = httpx.Client(base_url=target, trust_env=False, timeout=30, headers={"Connection": "close"})

    class Proxy(http.server.BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if "upgrade" in self.headers or (
                self.path.endswith("/set_state") and refusals and refusals.pop()
            ):
                reply = httpx.Response(503, json={})
            else:
                headers = {
                    name: value for name, value in self.headers.items() if name.lower() != "connection"
                }
                reply = upstream.request(self.command, self.path, content=body, headers=headers)
            self.send_response(reply.status_code)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply.content)))
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = do_PATCH = do_DELETE = forward

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}", refusals
        finally:
            proxy.shutdown()


def test_a_retry_outlasts_503s_and_nothing_needs_a_websocket(garage, tmp_path):
    Racer(garage, tmp_path / "host")("server", "start")
    server = garage.daemon("server")
    with flaky_proxy(f"http://127.0.0.1:{server['port']}") as (url, refusals):
        team = {"VIBE_RACER_PREFECT_API_URL": url, "VIBE_RACER_PREFECT_AUTH": server["auth"]}
        with garage_in(tmp_path / "guest", **team) as guest:
            racer = Racer(guest, guest.folder / "project")
            racer.script({"objective review": in_turn(says("No."), SCRIPTS["objective review"])})
            racer("new", "Flaky", "-d", "Go.")
            racer("drive", code=1)
            console = Console(racer, garage.client())
            console.wait_for("Failed")
            refusals += [True] * 20  # more than one process tries
            console.press("Retry")
            console.wait_for("Needs answers", seconds=120)
            assert refusals == []
            console.press("Cancel")
            until(lambda: "Cancelled" in racer.wall()[0]["reason"])


def test_a_sweep_needs_no_path_and_empty_ones_leave_nothing_behind(tmp_path):
    with garage_in(tmp_path / "garage") as garage:  # its own, since this sweep takes in every project
        racers = [Racer(garage, garage.folder / name) for name in ("one", "two")]
        racers[0]("server", "start")
        first, second = (planted(racer, "ai_objective_review", {}) for racer in racers)
        moving = first.sweep({})
        moving.wait_for("Completed", "Moved 2 tasks")
        assert moving.run["name"] == "sweep of every project"
        for console in (first, second):
            console.wait_for("Needs answers")
        copy = first.press("Copy")
        copy.wait_for("Copy")

        empty = [first.sweep() for _ in range(3)]
        for sweep in empty:
            sweep.wait_for("Nothing to do")
        assert left_by_sweeps(garage)["flow_run"] > 3
        until(lambda: threading.Event().wait(1) or left_by_sweeps(garage)["flow_run"] == 3, 90)
        assert moving.run is not None
        until(
            lambda: not any(left_by_sweeps(garage)[name] for name in ("orphaned rows", "marks of processes"))
        )


def test_a_task_that_changed_while_the_worker_was_stopped_is_caught_up(racer):
    racer("server", "start")
    console = planted(racer, "need_product", {"01_product_questions.md": ASKING})
    console.wait_for("Needs answers")
    worker = psutil.Process(racer.garage.daemon("worker")["pid"])
    worker.kill()
    console.press("Cancel")
    racer("server", "start")
    console.wait_for("Cancelled", "Retry")
    racer.edit("state.yml", "stage:", "stage: [")
    console.wait_for("Needs repair", "state.yml")


def test_a_sweep_that_another_machine_has_claimed_is_left_to_it(racer):
    racer("server", "start")
    client = racer.garage.client()
    deployment = client.get("/deployments/name/drive/drive").json()["id"]
    claimed = {"state": {"type": "PENDING"}}
    run = client.post(f"/deployments/{deployment}/create_flow_run", json=claimed).json()["id"]
    late = (
        "from vibe_racer.flows.server import connection; connection.connect('vibe_racer.flows.runner');"
        f"from vibe_racer.flows import runner; runner.main('{run}')"
    )
    subprocess.run([sys.executable, "-c", late], env=racer.env, cwd=racer.root, check=True)
    assert client.get(f"/flow_runs/{run}").json()["state_type"] == "PENDING"
    client.delete(f"/flow_runs/{run}")
