"""A person at the Prefect UI. Each request is the one that the UI's own button sends."""

import json
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta

from tests.rig import QUESTIONS, SCRIPTS, until

ASKING = QUESTIONS + "\n# Complete\n\n- [ ] Ready to advance to Product Review\n"
_OPEN = {"RUNNING", "SCHEDULED", "PENDING", "PAUSED"}
_ENDED = {"COMPLETED", "FAILED", "CANCELLED", "CRASHED"}
OFFERED_IN = {"Cancel": _OPEN, "Pause": {"RUNNING"}, "Resume": {"PAUSED"}, "Retry": _ENDED}


class Console:
    """The page of one run: a task's, or with `run_id` any other."""

    def __init__(self, racer, client=None, number=1, run_id=None):
        self.racer = racer
        self.client = client or racer.garage.client()
        self.client.headers["Connection"] = "close"  # the server drops a connection after a 503
        self.number = number
        self.run_id = run_id

    def request(self, method, path, **options):
        reply = self.client.request(method, path, **options)
        while reply.status_code == 503:  # SQLite had two writers
            reply = self.client.request(method, path, **options)
        return reply.raise_for_status()

    def post(self, path, **body):
        return self.request("POST", path, json=body).json()

    @property
    def all_runs(self):
        """The task's, oldest first."""
        named = {
            "name": {"like_": f"{self.number:04d}_"},
            "tags": {"all_": [f"project:{self.racer.root.name}"]},
        }
        found = self.post("/flow_runs/filter", flow_runs=named, sort="EXPECTED_START_TIME_DESC")
        return [run for run in reversed(found) if run["parameters"]["project"] == str(self.racer.root)]

    @property
    def run(self):
        if self.run_id:
            reply = self.client.get(f"/flow_runs/{self.run_id}")
            return reply.json() if reply.is_success else None
        return next(iter(self.all_runs), None)

    @property
    def state(self):
        return (self.run or {}).get("state") or {"name": None, "message": None, "id": None}

    def wait_for(self, name, saying="", after=None, seconds=60):
        """Until the run is in a state of that name, other than the state `after`."""
        seen = [None]

        def is_there():
            threading.Event().wait(0.1)
            state = seen[0] = self.state
            is_new = after is None or state["id"] != after["id"]
            return state["name"] == name and saying in (state["message"] or "") and is_new and state

        try:
            return until(is_there, seconds)
        except AssertionError:
            log = (self.racer.garage.data / "server/worker.log").read_text()[-3000:]
            raise AssertionError(f"wanted {name} ({saying}), not {seen[0]}\n{log}") from None

    def set_state(self, kind, name, **more):
        self.post(
            f"/flow_runs/{self.run['id']}/set_state", state={"type": kind, "name": name, **more}, force=True
        )

    def press(self, action, seconds=300):
        """Returns the state that the run was in, or for Copy the new run's page."""
        run = self.run
        assert run["state_type"] in OFFERED_IN.get(action, {run["state_type"]}), f"the UI offers no {action}"
        if action == "Cancel":
            self.set_state("CANCELLING", "Cancelling")
        elif action == "Retry":
            self.set_state("SCHEDULED", "AwaitingRetry", message="Retry from the UI")
        elif action == "Pause":
            timeout = (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()
            self.set_state(
                "PAUSED", "Suspended", state_details={"pause_timeout": timeout, "pause_reschedule": True}
            )
        elif action == "Resume":
            assert self.post(f"/flow_runs/{run['id']}/resume")["status"] == "ACCEPT"
        elif action == "Delete":
            self.request("DELETE", f"/flow_runs/{run['id']}")
        else:
            return self.copy(run)
        return run["state"]

    def copy(self, run, **parameters):
        more = {"tags": run["tags"], "work_queue_name": run["work_queue_name"]}
        return self._start(run["deployment_id"], run["parameters"] | parameters, **more)

    def _start(self, deployment, parameters, **more):
        more.setdefault("state", {"type": "SCHEDULED"})
        new = self.post(f"/deployments/{deployment}/create_flow_run", parameters=parameters, **more)
        return Console(self.racer, self.client, run_id=new["id"])

    def sweep(self, parameters=None, **more):
        deployment = self.client.get("/deployments/name/drive/drive").json()["id"]
        return self._start(
            deployment, {"project": str(self.racer.root)} if parameters is None else parameters, **more
        )

    def _input(self, kind):
        run = self.run
        key = run["state"]["state_details"]["run_input_keyset"][kind]
        return json.loads(self.client.get(f"/flow_runs/{run['id']}/input/{key}").raise_for_status().text)

    @property
    def description(self):
        return self._input("description")

    def form(self):
        """By title, each field's name and schema."""
        return {field["title"]: (name, field) for name, field in self._input("schema")["properties"].items()}

    def values(self):
        return {title: field["default"] for title, (_, field) in self.form().items()}

    def filled_in(self, decision=None, typed=None):
        form = self.form()
        values = {name: field["default"] for name, field in form.values()}
        changes = (typed or {}) | ({"Decision": decision} if decision else {})
        return values | {form[title][0]: value for title, value in changes.items()}

    def submit(self, decision=None, typed=None, values=None):
        """Returns the state that the run was in."""
        run = self.run
        reply = self.post(
            f"/flow_runs/{run['id']}/resume", run_input=values or self.filled_in(decision, typed)
        )
        assert reply["status"] == "ACCEPT", reply
        return run["state"]

    def artifacts(self):
        return {
            found["description"].replace("\\", ""): found
            for found in self.racer.of_run("artifacts", self.run)
        }

    def logs(self):
        return [entry["message"] for entry in self.racer.of_run("logs", self.run)]


def planted(racer, stage, files, name="0001_sample", state=""):
    """The page of a task that no session has worked on. The worker makes its run."""
    racer.plant(stage, files, name, state)
    racer("path", int(name[:4]))  # which gives it a worktree
    return Console(racer, number=int(name[:4]))


def left_by_sweeps(garage):
    """How many rows the tables have that a run adds to."""
    server = garage.data / "server"
    of_no_run = "flow_run_id is not null and flow_run_id not in (select id from flow_run)"
    of_runs = ("flow_run_state", "log", "artifact")
    with closing(sqlite3.connect(f"file:{server}/prefect.db?mode=ro", uri=True)) as database:

        def count(table, where="1"):
            return database.execute(f"select count(*) from {table} where {where}").fetchone()[0]

        counts = {
            table: count(table) for table in ("flow_run", *of_runs, "events", "event_resources", "csrf_token")
        }
        counts["orphaned rows"] = sum(count(table, of_no_run) for table in of_runs)
    return counts | {"marks of processes": len(list((server / "running").iterdir()))}


class SlowLap:
    """A lap whose model does not answer until it is told to."""

    def __init__(self, racer, lap="objective review"):
        self._go = threading.Event()
        self._racer = racer
        self._lap = lap
        racer.script({lap: self._answer})

    def _answer(self, turn):
        self._go.wait(120)
        return SCRIPTS[self._lap](turn)

    def wait_until_asked(self, times=1):
        until(lambda: len(self._racer.sessions(self._lap)) >= times)

    def finish(self):
        self._go.set()
