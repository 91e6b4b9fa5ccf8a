"""Rules of the layout that import-linter cannot state."""

import ast
import re
from pathlib import Path

from vibe_racer.circuits import catalog
from vibe_racer.circuits.steps import KINDS, PitStop
from vibe_racer.engine.loop import RUNNERS

TOP = Path(__file__).parents[2]
SOURCES = {
    path.relative_to(TOP).as_posix(): path.read_text()
    for package in ("vibe_racer", "flows")
    for path in (TOP / package).rglob("*.py")
    if not path.is_relative_to(TOP / "vibe_racer/flows")
}


def files_with(pattern):
    return sorted(name for name, text in SOURCES.items() if re.search(pattern, text))


def texts_in(source):
    """Its strings, without the docstrings that give examples of commands."""
    tree = ast.parse(source)
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    return [str(n.value) for n in ast.walk(tree) if isinstance(n, ast.Constant) and id(n) not in docstrings]


def test_only_the_reader_of_old_files_names_a_stage_of_race():
    stages = "|".join(step.name for step in catalog.load("race").steps)
    naming = [name for name, text in SOURCES.items() if re.search(stages, "\n".join(texts_in(text)))]
    assert naming == ["vibe_racer/tasks/old_files.py"]


def test_only_the_git_package_runs_git_commands():
    callers = files_with(r"peek\.ask\(|(?:repo|checkout|Repo\([^)]*\))\.(?:run|raw|names|stream|succeeds)\(")
    assert {Path(name).parent.as_posix() for name in callers} == {"vibe_racer/git"}


def test_only_apply_pauses_or_fails_a_task():
    assert files_with(r"transitions\.(?:paused|failed|pass_failed)\b") == ["vibe_racer/engine/apply.py"]


def test_every_kind_of_step_has_a_runner():
    assert set(KINDS.values()) - set(RUNNERS) == {PitStop}


def test_the_manual_lists_every_stored_record():
    manual = "".join(page.read_text() for page in (TOP / "docs").glob("*.md"))
    sources = "".join(
        file.read_text() for folder in ("vibe_racer", "flows") for file in (TOP / folder).rglob("*.py")
    )
    names = re.findall(r'^    FILE = "(.+)"$', sources, re.MULTILINE)
    assert "pending" in names
    assert [name for name in names if f"`{name}`" not in manual] == []
