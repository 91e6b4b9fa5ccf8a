"""The installed command, real git, Prefect and `claude`, in scratch folders. Only the model is scripted."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
from ruamel.yaml import YAML

from vibe_racer.rehearsal import api
from vibe_racer.rehearsal.api import text, tool_use
from vibe_racer.rehearsal.model import bash, play, set_status, turn_of, write

COMMAND = str(Path(sys.executable).with_name("vibe-racer"))
HAS_SANDBOX = sys.platform != "linux" or bool(shutil.which("bwrap") and shutil.which("socat"))
QUESTIONS = "# Questions\n\n### Q1: Which way?\n\n**Answer:** The short one.\n"


def playbook(*rows):
    """Rows such as "M1", "G1" or "M2:done"."""
    lines = []
    for row in rows:
        name, _, status = row.partition(":")
        lines.append(
            f"| {name} | Part {name} | {'operator' if name[0] == 'G' else 'agent'} | {status or 'pending'} |\n"
        )
    return (
        "# Playbook\n\n## Execution Status\n\n| Milestone | Name | Owner | Status |\n|---|---|---|---|\n"
        + "".join(lines)
    )


def writes(**documents):
    """A lap that writes these documents, each named by its file with `_` in front and without `.md`."""

    def script(turn):
        paths = {f"{turn.folder}/{name.lstrip('_')}.md": content for name, content in documents.items()}
        return [
            [call for path, content in paths.items() for call in (read(path), write(path, content))],
            [text("Written.")],
        ]

    return script


def read(path):
    return tool_use("Read", file_path=path)


def says(words):
    return lambda turn: [[text(words)]]


def does(*commands, status="done"):
    return lambda turn: [
        [*map(bash, commands), *(set_status(turn, status) if status else [])],
        [text("Finished.")],
    ]


def milestone(turn):
    return does(f"echo {turn.row} > {turn.row.lower()}.txt")(turn)


def answers(**fields):
    return lambda turn: [[tool_use("StructuredOutput", **fields)]]


def in_turn(*scripts):
    """One script for each session of a lap; the last one goes on for ever."""
    sessions = []

    def script(turn):
        if turn.step == 0:
            sessions.append(turn)
        return scripts[min(len(sessions), len(scripts)) - 1](turn)

    return script


APPROVES = answers(decision="APPROVED", summary="Sound.")
OBJECTS = answers(decision="CHANGES_REQUESTED", summary="Not yet.", findings=["app.txt:1 lacks a greeting"])
SCRIPTS = {
    "objective review": writes(_01_product_questions=QUESTIONS),
    "product review": writes(_01_product="# Product\n\nIt greets.\n", _02_design_questions=QUESTIONS),
    "design review": writes(_02_design="# Design\n\nOne file.\n", _03_plan_questions=QUESTIONS),
    "plan review": writes(
        _03_plan="# Plan\n\n## M1 — One\n\n## M2 — Two\n", _04_execute=playbook("M1", "M2")
    ),
    "milestone": milestone,
    "qa review": writes(_05_qa="# QA\n\nIt works.\n"),
    "cleanup": says("Nothing to clean."),
    "decision checklist": writes(_06_decision="# Release\n\n- [ ] Merge it\n  - [ ] And look\n"),
    "step: plan": says("Change app.txt."),
    "step: architecture": says("The plan is right."),
    "step: implement": does("echo hello >> app.txt", status=None),
    "step: fix": does("echo fixed >> app.txt", status=None),
    "step:": APPROVES,
}


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Garage:
    """One user's machine: a home, a data folder with its server, and the scripted API."""

    def __init__(self, folder, model, **more):
        self.folder, self.model, self.home, self.data = folder, model, folder / "home", folder / "data"
        (self.home / ".claude").mkdir(parents=True)
        (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        self.env = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "VIBE_RACER_HOME": str(self.data),
            **api.claude_env(model.url, self.home / ".claude"),
            **more,
        }

    def daemon(self, name):
        return json.loads((self.data / "server" / f"{name}.json").read_text())

    def client(self):
        server = self.daemon("server")
        return prefect_client(f"http://127.0.0.1:{server['port']}", server["auth"])

    def close(self):
        subprocess.run([COMMAND, "server", "stop"], env=self.env, capture_output=True, check=True)


def prefect_client(url, auth):
    client = httpx.Client(base_url=f"{url}/api", auth=tuple(auth.split(":")), trust_env=False, timeout=30)
    token = client.get("/csrf-token", params={"client": (name := os.urandom(8).hex())}).json()["token"]
    client.headers.update({"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": name})
    return client


@contextmanager
def garage_in(folder, **more):
    with api.ScriptedAPI(play(SCRIPTS)) as model:
        garage = Garage(folder.resolve(), model, **more)
        try:
            yield garage
        finally:
            garage.close()


class Racer:
    """A project in a garage, and its operator."""

    def __init__(self, garage, root, trunk="main", files=None):
        self.garage, self.root, self.env = garage, root, dict(garage.env)
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-b", trunk)
        self.configure()
        self.script()
        if files != {}:
            self.commit(files or {"README.md": "# Sample\n", "app.txt": "app\n"})

    def configure(self, **settings):
        settings["sandbox"] = {"enabled": HAS_SANDBOX} | settings.get("sandbox", {})
        (self.root / ".vibe-racer.yml").write_text(json.dumps(settings))

    def script(self, scripts=None):
        self.garage.model.respond = play(SCRIPTS | (scripts or {}))
        self.garage.model.requests.clear()

    def git(self, *arguments, cwd=None):
        done = subprocess.run(
            ["git", *arguments], cwd=cwd or self.root, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def put(self, files, folder=None):
        for name, content in files.items():
            path = (folder or self.root) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
            if content.startswith("#!"):
                path.chmod(0o755)

    def commit(self, files):
        self.put(files)
        self.git("add", "--", *files)
        self.git("commit", "--no-verify", "-m", "Add files")

    def start(self, *arguments, cwd=None, **options):
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        } | options
        return subprocess.Popen(
            [COMMAND, *map(str, arguments)], cwd=cwd or self.root, env=self.env, text=True, **options
        )

    def __call__(self, *arguments, code=0, stdin="", **options):
        process = self.start(*arguments, stdin=subprocess.PIPE, **options)
        try:
            output = process.communicate(stdin, timeout=240)[0]
        finally:
            process.kill()
        log = self.garage.data / "errors.log"
        assert code in (None, process.returncode), output + (
            log.read_text()[-3000:] if "Unexpected" in output else ""
        )
        assert "Traceback" not in output.replace('Traceback (most recent call last):\n  File "<', ""), output
        return output

    def plant(self, stage, files, name="0001_sample", state=""):
        """An untracked task folder, as the original tool or a person would leave it."""
        documents = {
            "00_objective.md": "# Objective\n\nGreet.\n",
            "state.yml": f"stage: {stage}\ntitle: Sample\n{state}",
        }
        self.put(documents | files, self.root / "plans" / name)

    def plant_execution(self, *rows, plan="# Plan\n", name="0001_sample"):
        self.plant("ready_to_execute", {"03_plan.md": plan, "04_execute.md": playbook(*rows)}, name)

    def folder(self, number=1):
        (found,) = (self.root / "plans").glob(f"{number:04d}_*")
        return found

    def worktree(self, number=1):
        return Path(self.git("rev-parse", "--show-toplevel", cwd=self.folder(number)))

    def read(self, name, number=1):
        return (self.folder(number) / name).read_text()

    def edit(self, name, old, new, number=1):
        assert old in self.read(name, number)
        (self.folder(number) / name).write_text(self.read(name, number).replace(old, new))

    def tick(self, name, number=1):
        self.edit(name, "- [ ]", "- [x]", number)

    def state(self, number=1):
        return YAML(typ="safe").load(self.read("state.yml", number))

    def stage(self, number=1):
        return self.state(number)["stage"]

    def statuses(self, number=1):
        return dict(re.findall(r"^\| ([MG]\d+) \|.*\| (\w+) \|$", self.read("04_execute.md", number), re.M))

    def wall(self):
        return json.loads(self("pitwall", "--json", stderr=subprocess.DEVNULL) or "[]")

    def branch(self, number=1):
        return self.git("for-each-ref", "--format=%(refname:short)", f"refs/heads/vibe-racer/{number:04d}_*")

    def subjects(self, number=1):
        subjects = self.git("log", "--reverse", "--format=%s", self.branch(number)).splitlines()
        return [
            re.sub(r"vibe-racer: | for task \d+", "", subject)
            for subject in subjects
            if not re.search("Add files|adoption", subject)
        ]

    def on_branch(self, path, number=1):
        return self.git("show", f"{self.branch(number)}:{path}")

    def tree(self, number=1):
        return self.git("ls-tree", "-r", "--name-only", self.branch(number)).splitlines()

    @property
    def turns(self):
        return [turn_of(request) for request in self.garage.model.turns]

    def sessions(self, lap=""):
        return [turn for turn in self.turns if turn.step == 0 and turn.lap.startswith(lap)]

    @property
    def laps(self):
        return [turn.lap for turn in self.sessions()]

    def runs(self, client=None):
        found = (client or self.garage.client()).post("/flow_runs/filter", json={"sort": "ID_DESC"}).json()
        return [
            run
            for run in found
            if run["parameters"].get("project") == str(self.root) and "task" in run["parameters"]
        ]

    def of_run(self, kind, run):
        key = {"logs": {"logs": {"flow_run_id": {"any_": [run["id"]]}}}}.get(
            kind, {"flow_runs": {"id": {"any_": [run["id"]]}}}
        )
        return self.garage.client().post(f"/{kind}/filter", json=key).json()

    def agents(self):
        """The command lines of the processes that work in this project's worktrees."""
        mark = self.root / ".git/vibe-racer-id"
        if not mark.exists():
            return []
        worktrees = str(self.garage.data / "worktrees" / json.loads(mark.read_text())["id"])
        found = (process.info for process in psutil.process_iter(["cwd", "cmdline"]))
        return [
            info["cmdline"] for info in found if (info["cwd"] or "").startswith(worktrees) and info["cmdline"]
        ]

    def wait_for_sleep(self):
        until(lambda: ["sleep", "300"] in self.agents())
