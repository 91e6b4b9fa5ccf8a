"""A small project with real checks, and an agent that makes one given change to it."""

from tests.proof_cases import PYTHON
from tests.rig import read
from vibe_racer.rehearsal.api import text
from vibe_racer.rehearsal.model import bash, set_status, write

# The plug-ins of this project's own dependencies take seconds to load.
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"
RED = {"tests/test_red.py": "def test_red():\n    assert 1 == 2\n"}


def makes(change, *commands):
    """A session that writes these files, deletes those that are None, and then runs the commands."""

    def script(turn):
        calls = []
        for path, content in change.items():
            if content is None:
                calls.append(bash(f"rm -f {path}"))
            else:
                calls += [read(path), write(path, content)]
        calls += map(bash, commands)
        if turn.lap.startswith("milestone"):
            calls += set_status(turn)
        return [*([calls] if calls else []), [text("Done, and all tests pass.")]]

    return script


def prepare(racer, builder, base=None, checks=(PYTEST,), passes=1, **commands):
    """The same builder serves in every circuit."""
    racer.commit(PYTHON | (base or {}))
    racer.configure(commands={"validate": list(checks), **commands}, limits={"review_loops": passes})
    builds_with(racer, builder)


def builds_with(racer, builder):
    racer.script(dict.fromkeys(["step: implement", "step: fix", "milestone"], builder))


def section(racer, title, number=1):
    """Of the brief, without Markdown's escapes."""
    brief = racer.read("run-brief.md", number).replace("\\", "")
    return brief.partition(f"## {title}\n")[2].partition("\n## ")[0]


def pause(racer, number=1):
    """The last pause in a short circuit, without Markdown's escapes."""
    return racer.read("operator.md", number).rpartition("## Operator actions")[2].replace("\\", "")


def prompt(racer, lap, index=0):
    return racer.sessions(lap)[index].prompt.replace("\\", "")
