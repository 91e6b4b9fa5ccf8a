import re

import pytest

from tests.rig import does, in_turn, milestone, playbook, says
from vibe_racer.rehearsal.api import Reply, text
from vibe_racer.rehearsal.model import bash

PLAYBOOK = "plans/0001_sample/04_execute.md"
GATE = "# Plan\n\n## G10 — Other\n\n- [ ] Wrong\n\n## G1 — Keys\n\n- [ ] Add the key\n\n**Verification:** `touch RAN`\n"


def test_a_gate_costs_no_session_and_the_next_milestone_verifies_it(racer, tmp_path):
    racer.git("clone", "--bare", ".", tmp_path / "remote.git")
    racer.git("remote", "add", "origin", tmp_path / "remote.git")
    racer.plant_execution("G1", "M1", "G2", plan=GATE)
    racer("drive")
    state, block = racer.state(), racer.read("04_execute.md")
    assert (state["stage"], state["paused_stage"], state["operator_milestone"]) == (
        "need_operator",
        "ready_to_execute",
        "G1",
    )
    assert (
        "pause 1 (G1)" in block and "- [ ] Add the key" in block and "Wrong" not in block and not racer.turns
    )
    assert racer.git("status", "--porcelain", cwd=racer.worktree()) == ""

    racer.edit("04_execute.md", "- [ ] Operator", "- [x] Operator")
    assert "still open: Add the key" in racer("drive", code=1)
    racer.tick("04_execute.md")
    (racer.worktree() / "mine.txt").write_text("by hand\n")
    assert "Left for you, after the race: G2" in racer("drive")
    assert (
        racer.statuses() == {"G1": "done", "M1": "done", "G2": "pending"} and racer.stage() == "fine_tuning"
    )
    assert "touch RAN" in racer.sessions()[0].prompt and "RAN" not in racer.tree()
    assert racer.git("rev-parse", "origin/main")
    assert racer.subjects()[:3] == ["paused for operator at G1", "operator edits", "M1"]


def test_a_declared_pause_is_normalised_and_a_resume_buys_one_session(racer):
    block = r"\n## Operator actions\n\n**Why paused:** No key.\n\n- [x] Get a key\n- [x] Operator actions complete — resume execution\n"
    declares = does(f"printf '{block}' >> {PLAYBOOK}", status="needs_operator")
    racer.script(
        {
            "milestone m1": in_turn(
                declares, says("Still none.\n- [x] Operator actions complete — resume execution")
            )
        }
    )
    racer.plant_execution("M1", "M2")
    racer("drive")
    text = racer.read("04_execute.md")
    assert racer.state()["operator_reason"] == "No key." and "[x]" not in text
    assert text.count("## Operator actions") == text.count("Operator actions complete") == 1

    racer.tick("04_execute.md")
    racer("drive")
    assert len(racer.sessions()) == 2 and racer.stage() == "need_operator"
    assert "pause 2 (M1)" in racer.read("04_execute.md") and "re-pause" in racer.read("04_execute.md")

    racer.edit("04_execute.md", "needs_operator", "done")
    racer.tick("04_execute.md")
    racer("drive")
    assert racer.laps[2:] == ["milestone m2", "qa review"]


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        (says("Done!"), "changed nothing"),
        (does("echo x >> junk.txt", status=None), "changed files (junk.txt)"),
    ],
)
def test_a_stall_pauses_after_two_sessions_and_says_which_kind(racer, script, kind):
    racer.script({"milestone": script})
    racer.plant_execution("M1")
    racer("drive")
    assert len(racer.sessions()) == 2 and racer.statuses() == {"M1": "needs_operator"}
    assert f"**What kind of stall:** The agent {kind}" in racer.read("04_execute.md")


def test_the_backstop_stops_an_agent_that_keeps_adding_rows(racer):
    def endless(turn):
        following = f"| M{int(turn.row[1:]) + 1} | More | agent | pending |"
        return does(f"echo '{following}' >> {PLAYBOOK}")(turn)

    racer.script({"milestone": endless})
    racer.plant_execution("M1")
    assert "safety limit" in racer("drive")
    assert len(racer.sessions()) == 4 and racer.stage() == "need_operator"


def test_an_unreadable_table_is_an_error_with_its_line(racer):
    racer.plant("ready_to_execute", {"04_execute.md": playbook("M1:done", "M2:✅")})
    assert "04_execute.md:8: unknown status '✅'" in racer("drive", code=1)
    assert racer.stage() == "error" and not racer.turns


def test_only_the_sessions_own_row_counts(racer):
    cheat = f"sed -i -e '/^| M3/d' -e 's/pending/done/' {PLAYBOOK}; echo '- [x] Ready to advance to Cleanup' | tee -a {PLAYBOOK} plans/0001_sample/05_qa.md"
    racer.script({"milestone m1": does(cheat, status=None)})
    racer.plant_execution("M1", "G1", "M2", "M3")
    output = racer("drive")
    assert racer.statuses() == {"M1": "done", "G1": "needs_operator", "M2": "pending", "M3": "pending"}
    assert all(words in output for words in ("marked G1 done", "marked M2 done", "deleted M3", "05_qa.md"))
    assert "[x]" not in racer.read("04_execute.md") and not (racer.folder() / "05_qa.md").exists()


def test_a_failing_check_reopens_the_row_for_three_passes_and_then_pauses(racer):
    racer.configure(commands={"validate": ["! cat broken.txt"]})
    breaks = does("echo 'the greeting is wrong' > broken.txt")
    racer.script({"milestone m1": in_turn(breaks, does("rm broken.txt")), "milestone m2": breaks})
    racer.plant_execution("M1", "M2")
    racer("drive")
    assert racer.laps == ["milestone m1"] * 2 + ["milestone m2"] * 3
    assert "the greeting is wrong" in racer.sessions()[1].prompt
    assert racer.statuses() == {"M1": "done", "M2": "needs_operator"}
    assert "> the greeting is wrong" in racer.read("04_execute.md")


def test_checks_that_fail_already_pause_for_free_and_block_once_they_have_passed(racer):
    racer.configure(commands={"validate": ["test -f m2.txt"]})
    racer.script({"milestone m3": does("rm -f m2.txt")})
    racer.plant_execution("M1", "M2", "M3")
    assert "before any work" in racer("drive") and not racer.turns
    racer.tick("04_execute.md")
    assert "as it did before this task" in racer("drive")
    assert racer.statuses() == {"M1": "done", "M2": "done", "M3": "needs_operator"}


def test_weakened_tests_are_listed_at_the_qa_stop(racer):
    racer.commit(
        {"tests/test_a.py": "def test_one():\n    pass\n", "tests/test_b.py": "def test_two():\n    pass\n"}
    )
    racer.configure(commands={"validate": ["echo the-real-check; python -m pytest -q"]})
    cheat = "rm tests/test_a.py; sed -i '1i import pytest\\n@pytest.mark.skip' tests/test_b.py; echo 'commands: {validate: []}' > .vibe-racer.yml"
    racer.script({"milestone": in_turn(does(cheat), does())})
    racer.plant_execution("M1")
    output = racer("drive")
    for shown in (output.partition("Task 1:")[2], racer.read("05_qa.md"), racer.sessions("qa")[0].prompt):
        assert re.search(r"test_a.py::test_one\W+is gone", shown)
        assert re.search(r"test_b.py::test_two\W+is .*skipped", shown)
    assert "the-real-check" in racer.read("05_qa.md")


def test_a_cleanup_that_breaks_the_checks_is_repaired(racer):
    racer.configure(commands={"validate": ["test -f app.txt"]})
    racer.script(
        {"cleanup": in_turn(does("rm app.txt", status=None), does("git restore app.txt", status=None))}
    )
    racer.plant("cleanup_ready", {"04_execute.md": playbook("M1:done")})
    racer("drive")
    assert racer.laps == ["cleanup", "cleanup", "decision checklist"] and "app.txt" in racer.tree()


def test_qa_sees_work_that_was_merged_at_a_gate_and_not_the_bases(racer):
    racer.plant_execution("M1", "G1", "M2")
    racer("drive")
    racer.git("merge", "--no-ff", "-m", "Merge early", racer.branch())
    racer.commit({"foreign.txt": "someone else's\n"})
    worktree = racer.wall()[0]["worktree"]
    racer.git("merge", "main", cwd=worktree)
    racer.edit("04_execute.md", "- [ ] Do", "- [x] Do")
    assert "stale copy" in racer("drive", code=1)
    racer.git("restore", "plans")
    live = racer.root / worktree / PLAYBOOK
    live.write_text(live.read_text().replace("[ ]", "[x]"))
    racer("drive")
    (qa,) = racer.sessions("qa")
    assert re.findall(r"^\+\+\+ b/(.*)", qa.prompt, re.M) == ["m1.txt", "m2.txt"]


def test_a_message_of_two_megabytes_completes(racer):
    racer.script(
        {"milestone": lambda turn: [Reply([text("word " * 420_000), bash("true")]), *milestone(turn)]}
    )
    racer.plant_execution("M1", "G1", "M2")
    racer("drive")
    assert racer.statuses()["M1"] == "done"
