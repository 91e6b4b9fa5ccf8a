"""What an earlier release stored opens and finishes. That release's own code writes it, from git's history."""

import subprocess
from pathlib import Path

import pytest

from tests.rig import OBJECTS, Racer, does, garage_in, in_turn, milestone
from vibe_racer import formats

RELEASES = {1: "9b87ed0", 2: "9fae3fb"}
CIRCUIT = """
max_passes: 1
steps:
  - {name: implement, instructions: "Fix it", access: write}
  - {name: tests, kind: validate, on_changes: implement, seat: engineer, retries: 1}
  - name: review
    kind: review
    instructions: Look at issue #12
    on_changes: implement
"""


def suit_todays_gitpython(source):
    """Those releases run here on our libraries, and GitPython has come to refuse options that they pass."""
    source.write_text(
        source.read_text().replace("as_process=True,", "as_process=True, allow_unsafe_options=True,")
    )


@pytest.mark.parametrize("stored_as", RELEASES)
def test_tasks_of_an_earlier_format_finish(tmp_path, need, stored_as):
    repository = Path(__file__).parents[2]
    archive = subprocess.run(
        ["git", "archive", RELEASES[stored_as], "vibe_racer", "flows"], cwd=repository, capture_output=True
    )
    need(archive.returncode == 0, "the project's git history")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    suit_todays_gitpython(tmp_path / "vibe_racer/git/repo.py")
    with garage_in(tmp_path / "garage") as garage:
        racer = Racer(garage, tmp_path / "project")
        # Format 1 took the rest of such a line for a comment, where later ones refuse it.
        circuit = CIRCUIT if stored_as == 1 else CIRCUIT.replace(" #12", "")
        racer.put({"vibe-racer-circuits/short.yml": circuit})
        racer.configure(
            commands={"setup": ["touch installed"], "validate": ["test -f app.txt", "test -f absent"]}
        )
        sleeps = does("echo kept > partial.txt; sleep 300", status=None)
        racer.script({"step: review": OBJECTS, "milestone m7": in_turn(sleeps, milestone)})

        racer.env["PYTHONPATH"] = str(tmp_path)
        racer("new", "At a pit stop", "-d", "Greet.")
        racer.plant_execution("M1", "G1", "M2", name="0002_at-a-gate")
        racer("new", "Paused", "-d", "Greet.", "--circuit", "short")
        racer.plant_execution("M7", name="0004_killed")
        racer("drive", "--all")
        for number, file in ((2, "04_execute.md"), (3, "operator.md"), (4, "04_execute.md")):
            assert racer.state(number)["pause_kind"] == "baseline"
            racer.tick(file, number)
        if stored_as > 1:  # from then on, a race looks at the base before its first lap
            racer.tick("operator.md", 1)
            racer("drive", "-t", 1)
        racer("drive", "-t", 2)
        racer("drive", "-t", 3)
        drive = racer.start("drive", "-t", 4)
        racer.wait_for_sleep()
        drive.kill()
        drive.communicate()
        stored = racer.wall()
        assert [task["stage"] for task in stored] == [
            "need_product",
            *["need_operator"] * 2,
            "ready_to_execute",
        ]
        assert {racer.state(number).get("format", 1) for number in (1, 2, 3, 4)} == {stored_as}

        del racer.env["PYTHONPATH"]
        for old, new in zip(stored, racer.wall(), strict=True):
            assert old.items() <= new.items()
        racer.script()
        for _ in range(9):
            for task in racer.wall():
                if task["status"] in ("pit_stop", "paused"):
                    racer.tick(Path(task["file"]).name, task["number"])
            if "No task is waiting" in racer("drive", "--all"):
                break
        assert [task["stage"] for task in racer.wall()] == ["done"] * 4
        assert [racer.state(number)["format"] for number in (1, 2, 3, 4)] == [formats.CURRENT] * 4
        assert racer.on_branch("partial.txt", 4) == "kept"
        assert not any("installed" in racer.tree(number) for number in (1, 2, 3, 4))
        assert racer.laps.count("milestone m1") == 1, "only task 1's: task 2 had built its own"
        assert racer.sessions("step: implement")[0].request.step > 0, "the seat's conversation goes on"
        assert len(racer.runs()) == 4
