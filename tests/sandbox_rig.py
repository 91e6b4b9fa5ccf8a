"""A made-up machine around one task, for running the real agent and runner there as any user.

Each run is a process in a mount namespace of its own. So the folders that it sees as /home, /run or /etc
are the test's, and nothing of this machine's is read or reached.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from vibe_racer.rehearsal import api

SECRET = "DECOY-5be07a"
NOBODY = 65534
REPLACED = ("/home", "/run", "/srv", "/mnt", "/var/tmp", "/var/lib", "/usr/src")
SOURCE = Path(__file__).parents[1]


class Machine:
    def __init__(self, folder, as_root):
        self.folder = folder
        self.as_root = as_root
        self.home = folder / "tmp/home"
        self.checkout = self.home / "project"
        self.data = self.home / ".local/share/vibe-racer"
        self.tree = self.data / "worktrees/project/0001_sample"
        self.scratch = folder / "tmp/s/1"
        self.mounts = []
        self.settings = {}
        self.requests = []
        self.env = {"HOME": str(self.home), "PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        for path in (self.scratch, self.data / "kits/1", self.data / "projects/1", self.checkout):
            path.mkdir(parents=True)
        for name in (*REPLACED, "/tmp"):
            self.outside(name).mkdir(parents=True, exist_ok=True)
        self.put({".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[safe]\ndirectory = *\n"})
        self.git("init", "-b", "main")

    def outside(self, name):
        """Where the test finds what a run sees under this absolute name."""
        return self.folder / "root" / name.lstrip("/")

    def put(self, files, folder=None):
        for name, content in files.items():
            path = self.outside(name) if name.startswith("/") else (folder or self.home) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
            if content.startswith("#!"):
                path.chmod(0o755)

    def git(self, *arguments, cwd=None):
        command = [shutil.which("git"), *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd or self.checkout, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start_task(self, files=None):
        self.put({"app.txt": "app\n", **(files or {})}, self.checkout)
        self.git("add", "-f", "app.txt", *(files or {}))
        self.git("commit", "-m", "Add files")
        self.git("worktree", "add", "-b", "task", self.tree)

    def manage(self, settings):
        """Put a company's managed settings in place, for runs alone."""
        self.put({"/etc/claude-code/managed-settings.json": json.dumps(settings)})
        for name in ("passwd", "hosts"):
            shutil.copy(f"/etc/{name}", self.outside("/etc"))
        self.mounts = ["--ro-bind", self.outside("/etc"), "/etc"]

    def check(self, *lines, confined=True, **job):
        """The results of these commands, as dictionaries."""
        commands = [line if isinstance(line, dict) else {"line": line} for line in lines]
        return self.run(commands=[{"confined": confined, **command} for command in commands], **job)[
            "results"
        ]

    def session(self, *calls, **job):
        """The text of each call's result. A string is a script, which the hook cannot see into."""
        scripts = {f"script-{n}.sh": call for n, call in enumerate(calls) if isinstance(call, str)}
        self.put(scripts, self.scratch)
        calls = [
            api.tool_use("Bash", command=f"sh {self.scratch}/script-{n}.sh")
            if isinstance(call, str)
            else call
            for n, call in enumerate(calls)
        ]
        self.run(script=[[call] for call in calls], session=True, **job)
        assert self.last["failure"] is None, self.last
        return [str(block["content"]) for block in self.requests[-1].tool_results]

    def both(self, script, **job):
        """The output of a script as a check, and in a session."""
        return [self.check(script, **job)[0]["output"], *self.session(script, **job)]

    def run(self, script=(), **job):
        job |= {"settings": self.settings, "trusted": self.git("rev-parse", "main")}
        job |= {name: str(getattr(self, name)) for name in ("tree", "checkout", "data", "scratch")}
        with api.ScriptedAPI(api.script(*script)) as model:
            done = subprocess.run(
                [*self._namespace(), sys.executable, "-I", str(SOURCE / "tests/sandbox_driver.py")],
                input=json.dumps(job),
                env=api.claude_env(model.url, self.home / ".claude") | self.env,
                cwd="/",
                capture_output=True,
                text=True,
                timeout=120,
            )
        assert done.returncode == 0, done.stderr
        self.requests = model.turns
        self.last = json.loads(done.stdout)
        return self.last

    def _namespace(self):
        command = [shutil.which("bwrap"), "--die-with-parent", "--dev-bind", "/", "/"]
        for name in (*REPLACED, "/tmp"):
            command += ["--bind", self.outside(name), name]
        ours = sorted({SOURCE, Path(sys.prefix), Path(sys.base_prefix)})
        # Our own Python may lie in root's home, which no other user can enter.
        command += ["--tmpfs", "/root"]
        for path in ours:
            command += ["--dir", path, "--ro-bind", path, path]
        command += ["--dir", self.folder, "--bind", self.folder, self.folder, *self.mounts]
        if self.as_root or os.geteuid() != 0:
            return command
        subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", self.folder], check=True)
        return [*command, shutil.which("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def _machine(need, as_root):
    need(sys.platform == "linux" and shutil.which("bwrap") and shutil.which("socat"), "bubblewrap and socat")
    if as_root and os.geteuid() != 0:
        pytest.skip("only root can test as root")
    with tempfile.TemporaryDirectory(prefix="vr-", dir="/tmp") as folder:  # short, for sockets
        yield Machine(Path(folder), as_root)


@pytest.fixture(params=["root", "user"], name="anyones")
def machine_of_each_user(request, need):
    yield from _machine(need, as_root=request.param == "root")


@pytest.fixture(name="machine")
def machine_of_an_ordinary_user(need):
    yield from _machine(need, as_root=False)
