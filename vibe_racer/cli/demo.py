import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from vibe_racer.agent import readiness
from vibe_racer.cli import output
from vibe_racer.errors import Halt, Problem
from vibe_racer.git import peek
from vibe_racer.rehearsal import api, demo

_PYTHON = Path(sys.executable)
_BRANCH = "vibe-racer/0001_lap-times"


class _Stage:
    """A throwaway repository, home folder and data folder. Nothing of the user's is read."""

    def __init__(self, folder: Path, model_url: str) -> None:
        self.project = folder / "pit-board"
        identity = {
            f"GIT_{who}_{key}": value
            for who in ("AUTHOR", "COMMITTER")
            for key, value in demo.IDENTITY.items()
        }
        kept = ("TERM", "COLUMNS", "LANG", "LC_ALL", "NO_COLOR", "FORCE_COLOR")
        self.env = {name: os.environ[name] for name in kept if name in os.environ} | identity
        self.env |= {"HOME": str(folder / "home"), "VIBE_RACER_HOME": str(folder / "data")}
        self.env["PATH"] = os.pathsep.join([str(_PYTHON.parent), os.environ.get("PATH", os.defpath)])
        self.env |= api.claude_env(model_url, folder / "home" / ".claude")
        self.project.mkdir()
        (folder / "home").mkdir()

    def call(self, *command: str, quietly: bool = False) -> None:
        if subprocess.run(
            command, cwd=self.project, env=self.env, capture_output=quietly, stdin=subprocess.DEVNULL
        ).returncode:
            raise Problem(
                f"The demo failed at `{shlex.join(command)}`. Its files are in {self.project.parent}"
            )

    def racer(self, *arguments: str) -> None:
        output.say(f"\n$ vibe-racer {shlex.join(arguments)}", "magenta", bold=True)
        self.call(sys.executable, "-P", "-m", "vibe_racer", *arguments)

    def tick(self, name: str, what: str) -> None:
        output.say(f"\nThe operator {what}, and ticks the box in {name}.", "magenta")
        path = self.project / "plans/0001_lap-times" / name
        path.write_text(path.read_text().replace("- [ ]", "- [x]"))


def _has_sandbox(stage: _Stage) -> bool:
    os.environ.clear()
    os.environ.update(stage.env)
    try:
        readiness.require_sandbox(stage.env["PATH"])
    except Halt:
        output.say(
            "The sandbox cannot run here, so this demo runs without it. Real races need it: see `doctor`.",
            "yellow",
        )
        return False
    return True


def _race(stage: _Stage) -> None:
    for name, text in demo.project(_PYTHON.name, sandbox=_has_sandbox(stage)).items():
        (stage.project / name).write_text(text)
    for command in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "Start the pit board")):
        stage.call("git", *command, quietly=True)
    stage.racer("new", "Lap times", "-d", "Show lap times as m:ss.mmm, with the gap to the fastest lap.")
    stage.racer("drive")
    for name, what in demo.PIT_STOPS:
        stage.tick(name, what)
        stage.racer("drive")
    stage.racer("show", "1")
    stage.racer("land", "1")
    output.say("\n$ git log -1 --stat", "magenta", bold=True)
    stage.call("git", "--no-pager", "log", "-1", "--stat")


@click.command()
def command() -> None:
    """Watch a whole race in a throwaway repository. It needs no key and spends nothing.

    \b
    Example:
      vibe-racer demo
    """
    peek.version()  # which says so if git is missing
    output.say(
        "Prefect, git, the claude binary and the guard are real. Only the model is scripted,", bold=True
    )
    output.say("so nothing is spent, and the costs that you see are for made-up token counts.", bold=True)
    folder = Path(tempfile.mkdtemp(prefix="vibe-racer-demo-")).resolve()
    with api.ScriptedAPI(demo.model(_PYTHON.name)) as model:
        stage = _Stage(folder, model.url)
        try:
            _race(stage)
        finally:
            stage.call(sys.executable, "-P", "-m", "vibe_racer", "server", "stop", quietly=True)
    output.say("\nThe race is over, and its work has landed. Where to look:", "green", bold=True)
    output.say(f"  The documents:  {stage.project}/plans/0001_lap-times/")
    output.say(f"  The commits:    git -C {stage.project} log --stat {_BRANCH}")
    output.say(f"  The denial:     {stage.project}/.vibe-racer/audit.log")
    output.say(f"  The pit wall:   VIBE_RACER_HOME={folder}/data vibe-racer pitwall --web")
    output.say(f"  The Prefect UI: VIBE_RACER_HOME={folder}/data vibe-racer ui")
