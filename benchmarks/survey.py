"""`make survey REPOS=folder`: which repositories reach `done` as they come, with their own tests run.

Each is copied, set up with `init`, and given one scripted task, with no edit to the settings. The task adds
a file of prose, so the pipeline runs the checks on a new tree but has nothing to prove.
Set-up and tests are the repository's own code, and set-up is not confined: survey only what you trust.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from tests.rig import COMMAND, does, garage_in
from tests.rig import SCRIPTS as USUAL_SCRIPTS
from vibe_racer.evidence.commands import looks_like_tests
from vibe_racer.rehearsal.model import play
from vibe_racer.tasks.store import Store
from vibe_racer.tasks.work_records import LastChecks

SECONDS = 600
PASSED_ON = re.compile(r"(?:PIP|UV|COREPACK|npm_config)_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS")
INSTALLED_IN_HOME = {"PYENV_ROOT": ".pyenv", "RUSTUP_HOME": ".rustup"}
SCRIPTS = USUAL_SCRIPTS | {"step: implement": does("echo 'A note.' > NOTES.md", status=None)}


@dataclass(frozen=True)
class Result:
    is_good: bool
    text: str


def machine_settings():
    """How this machine reaches its packages and tools. Nothing else of the environment is passed on."""
    variables = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
    for name, folder in INSTALLED_IN_HOME.items():
        if (path := Path(os.environ.get(name, Path.home() / folder))).exists():
            variables[name] = str(path)
    # The rig's PATH begins with our own virtualenv, whose pytest and ruff would hide a missing one.
    own = str(Path(sys.executable).parent)
    variables["PATH"] = os.pathsep.join(
        entry for entry in os.environ["PATH"].split(os.pathsep) if entry != own
    )
    return variables


def vibe_racer(garage, project, log, *arguments):
    options = {"cwd": project, "env": garage.env, "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
    with log.open("a") as file, subprocess.Popen([COMMAND, *arguments], stdout=file, **options) as process:
        try:
            return process.wait(SECONDS)
        except subprocess.TimeoutExpired:
            process.terminate()
            return process.wait()


def judge(garage, project):
    states = list(project.glob("plans/0001_*/state.yml"))
    stage = YAML(typ="safe").load(states[0])["stage"] if states else "no task"
    if stage != "done":
        return Result(False, f"stopped at: {stage}")
    worktree = states[0].resolve().parents[2]
    last = Store(garage.data / "projects" / worktree.parent.name / worktree.name).load(LastChecks)
    results = last.results if last else []
    statuses = [status for result in results for status in result.tests.values()]
    if passed := statuses.count("passed"):
        failing = sum(len(result.failing_tests) for result in results)
        return Result(
            not failing, f"done: {passed} tests passed, {failing} failed, {statuses.count('skipped')} skipped"
        )
    for result in results:
        if looks_like_tests(result.command) and result.code == 0 and not result.has_report:
            return Result(True, f"done: `{result.command}` passed, by its exit code alone")
    return Result(False, "done, but no test ran")


def survey(garage, source, log):
    project = garage.folder / "projects" / source.name
    shutil.copytree(source, project, symlinks=True)
    log.write_text("")
    if vibe_racer(garage, project, log, "init"):
        return Result(False, "init failed")
    vibe_racer(garage, project, log, "run", "Add a note", "--circuit", "express")
    return judge(garage, project)


def main(folder, *names):
    sources = [path.parent for path in sorted(Path(folder).resolve().glob("*/.git"))]
    if names:
        sources = [source for name in names for source in sources if source.name == name]
    if not sources:
        sys.exit(f"{folder} holds no git repository. Use: make survey REPOS=folder [ONLY='name …']")
    logs = Path(tempfile.mkdtemp(prefix="survey-logs-"))
    print(f"Logs: {logs}", flush=True)
    good = 0
    with tempfile.TemporaryDirectory() as scratch, garage_in(Path(scratch), **machine_settings()) as garage:
        garage.model.respond = play(SCRIPTS)
        for source in sources:
            start = time.monotonic()
            result = survey(garage, source, logs / f"{source.name}.log")
            good += result.is_good
            mark = "ok" if result.is_good else "FAIL"
            print(f"{mark:5}{source.name:36}{time.monotonic() - start:5.0f} s  {result.text}", flush=True)
    print(f"{good} of {len(sources)} reached done with their tests run.")
    return good < len(sources)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:] or ["."]))
