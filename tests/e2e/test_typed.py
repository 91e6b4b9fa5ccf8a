"""Files as people type them, through the installed command."""

import subprocess

from tests.rig import playbook

DESCRIPTION = "Add a wizard.\n\n## Complete\n\n- [ ] Ready to advance button is blue\n"


def test_a_description_is_kept_whole(racer):
    racer("new", "Wizard", "--desc-file", "-", stdin=DESCRIPTION)
    assert DESCRIPTION in racer.read("00_objective.md")
    racer.edit("00_objective.md", "[x] Ready to advance to", "[ ] Ready to advance to")
    racer("tick", 1)
    assert DESCRIPTION in racer.read("00_objective.md")
    assert "[x] Ready to advance to Objective Review" in racer.read("00_objective.md")


def test_a_row_in_a_second_table_stops_the_sign_off(racer):
    text = playbook("M1") + "\n### Phase 2\n\n| M2 | Two | agent |\n\n- [ ] Ready to advance to Execution\n"
    racer.plant("need_execution", {"03_plan.md": "# Plan\n", "04_execute.md": text})
    assert "04_execute.md:11: this row is cut off" in racer("tick", 1, code=1)


def test_a_bad_circuit_is_listed_with_its_line(racer):
    racer.put({"vibe-racer-circuits/mine.yml": "steps:\n  - name: plan\n    instructions: Fix issue #12\n"})
    assert "mine.yml:3: YAML takes '#12' for a comment" in racer("circuits", code=None)


def test_a_command_whose_reader_leaves_ends_quietly(racer):
    racer("new", "Long", "-d", "Talk.")
    racer("drive")
    assert "objective review" in racer("log", 1)
    for command in (["log", 1], ["show", 1], ["pitwall"], ["circuits"]):
        with racer.start(*command, stderr=subprocess.PIPE) as process:
            process.stdout.close()
            assert process.stderr.read() == ""
        assert process.returncode == 0
