"""Several small tasks on one tested project, and its base moving under them."""

import subprocess

from tests.proof_rig import PYTEST, makes
from tests.rig import read
from vibe_racer.operations import land as landing
from vibe_racer.operations import overview
from vibe_racer.operations import sync as syncing
from vibe_racer.rehearsal.api import tool_use
from vibe_racer.rehearsal.model import bash, write

CORE = "def double(x):\n    return 2 * x\n"
BASE = {
    "core.py": CORE,
    "names.py": "NAMES = [\n]\n",
    "conftest.py": "",
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "tests/test_core.py": "from core import double\n\n\ndef test_double():\n    assert double(2) == 4\n",
}
RENAMED = {
    "core.py": CORE.replace("double", "twice"),
    "tests/test_core.py": BASE["tests/test_core.py"].replace("double", "twice"),
}


def feature(name):
    """A module that uses `core.double`, and its test."""
    return {
        f"{name}.py": f"from core import double\n\n\ndef {name}():\n    return double(21)\n",
        f"tests/test_{name}.py": f"from {name} import {name}\n\n\ndef test_{name}():\n    assert {name}() == 42\n",
    }


def listed(*names):
    return {"names.py": "NAMES = [\n" + "".join(f'    "{name}",\n' for name in names) + "]\n"}


def resolves(files, *commands, **answer):
    calls = [call for path, content in files.items() for call in (read(path), write(path, content))]
    calls += map(bash, commands)
    ending = [tool_use("StructuredOutput", **{"summary": "Kept both."} | answer)]
    return lambda turn: [*([calls] if calls else []), ending]


def set_up(racer, **settings):
    racer.commit(BASE)
    racer.configure(commands={"validate": [PYTEST]}, **settings)


def finished(pit, change, **options):
    """A task that has made this change, and is done. Returns its number."""
    pit.script({"step: implement": makes(change)})
    number = pit.new("express", **options).number
    assert pit.drive(number) == "done"
    pit.script()
    return number


def sync(pit, number=1):
    syncing.sync(pit.task(number), pit.seams)
    return pit.drive(number)


def land(pit, number=1, **options):
    """Returns why it did not, if it did not."""
    landing.land(pit.task(number), pit.seams, **options)
    pit.drive(number)
    return pit.task(number).state.delivery.refusal


def row(pit, number=1):
    return next(row for row in overview.board(pit.project) if row.task.number == number)


def files_of(racer, commit="main"):
    return racer.git("show", "--name-only", "--format=", commit).splitlines()


def passes_in_a_fresh_clone(racer, commit, folder):
    racer.git("clone", "-q", str(racer.root), str(folder))
    racer.git("checkout", "-q", commit, cwd=folder)
    return subprocess.run(PYTEST, shell=True, cwd=folder, env=racer.env, capture_output=True).returncode == 0
