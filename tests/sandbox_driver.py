"""One run of tests/sandbox_rig.py: it reads a job as JSON, and prints what came of it."""

import json
import os
import socket
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from vibe_racer.agent.claude import ClaudeAgent
from vibe_racer.agent.readiness import require_sandbox
from vibe_racer.agent.request import Request
from vibe_racer.agent.runner import SandboxedRunner
from vibe_racer.errors import Halt
from vibe_racer.guard.policy import Rights
from vibe_racer.sandbox.commands import Command
from vibe_racer.sandbox.site import Site
from vibe_racer.settings import Settings


class Silent:
    def __getattr__(self, name):
        return lambda *arguments: None


def site_of(job):
    tree = Path(job["tree"])
    checkout = Path(job["checkout"])
    return Site(
        tree=tree,
        git_dir=checkout / ".git/worktrees" / tree.name,
        cwd=tree,
        plan_folder=tree / "plans/0001_sample",
        submodules=(),
        user_checkout=checkout,
        project_root=checkout,
        common_dir=checkout / ".git",
        trusted_commit=job["trusted"],
        scratch=Path(job["scratch"]),
        readonly_dir=Path(job["data"], "kits/1"),
        private_dir=Path(job["data"], "projects/1"),
        search_path=os.environ["PATH"],
        settings=Settings.model_validate(job["settings"]),
        tag=os.urandom(8).hex(),
    )


def listen(name):
    if not name.startswith("\0"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(name)
    listener.listen()
    listener.setblocking(False)
    return listener


def was_reached(listener):
    with suppress(BlockingIOError):
        return bool(listener.accept())
    return False


def do(job):
    site = site_of(job)
    if job.get("probe"):
        require_sandbox(site.search_path)
        return {}
    if job.get("session"):
        request = Request(site, Rights("code", shell=True), "execute", "Go.", "Be brief.")
        return asdict(ClaudeAgent().run(request, Silent()))
    commands = [
        Command(each["line"], each["confined"], Path(each["log"]) if "log" in each else None)
        for each in job["commands"]
    ]
    return {"results": [asdict(ran) for ran in SandboxedRunner().run(site, commands, lambda: False)]}


def main():
    job = json.load(sys.stdin)
    listeners = {name: listen(name) for name in job.get("sockets", [])}
    try:
        outcome = do(job)
    except Halt as halt:
        outcome = {"halt": str(halt)}
    outcome["reached"] = [name for name, listener in listeners.items() if was_reached(listener)]
    print(json.dumps(outcome))


if __name__ == "__main__":
    main()
