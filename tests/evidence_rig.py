"""Runs commands with the reporters attached, as the engine does, but with no sandbox."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from textwrap import dedent

from vibe_racer.evidence import runners

# Holds node_modules with Jest, Vitest and Mocha, a `py` virtualenv with Django, tox and uv, and `go`.
RUNNERS = Path(os.environ.get("TEST_RUNNERS", "/nonexistent"))


def write(top, files):
    for name, text in files.items():
        path = top / name
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())


def environment(**more):
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "VIBE_RACER"))
    }
    folders = [Path(sys.executable).parent, RUNNERS / "node_modules/.bin", RUNNERS / "go/bin", kept["PATH"]]
    kept["PATH"] = os.pathsep.join(map(str, folders))
    # The plug-ins of this project's own dependencies take seconds to load.
    return kept | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1", "CI": "1"} | more


def by_hand(command, cwd, **variables):
    return subprocess.run(
        ["/bin/sh", "-c", command],
        cwd=cwd,
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=300,
    )


def check(command, cwd, reports=(), **variables):
    with tempfile.TemporaryDirectory(prefix="with a space ") as scratch:
        tools = Path(scratch, "tools")
        results = Path(scratch, "results")
        log = Path(scratch, "log")
        results.mkdir()
        runners.install(tools)
        done = by_hand(runners.instrument(command, results, tools), cwd, **variables)
        log.write_bytes(done.stdout)
        output = done.stdout.decode(errors="replace")[-4000:]
        return runners.read(
            command, done.returncode, output, log=log, results_dir=results, cwd=cwd, reports=list(reports)
        )
