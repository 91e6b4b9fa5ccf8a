"""`race`, and each way in which it pauses, fails or goes back."""

from pathlib import Path

import pytest

from tests.pit import Killed
from tests.rig import QUESTIONS, SCRIPTS, does, in_turn, milestone, playbook, says, writes
from vibe_racer.errors import Halt, Problem
from vibe_racer.operations.approve import approve
from vibe_racer.operations.revise import revise
from vibe_racer.rehearsal.api import Failure, Reply, text

BREAKS = does("touch broken.txt")
NOT_BROKEN = {"validate": ["test ! -f broken.txt"]}


def test_a_whole_race(pit):
    pit.configure(commands=NOT_BROKEN)
    pit.script({"milestone m1": does("touch app.py")})
    stages = [pit.run("race"), *(pit.go_on() for _ in range(6))]
    assert stages == [
        *("need_product", "need_design", "need_plan", "need_execution"),
        *("fine_tuning", "need_decision", "done"),
    ]
    assert pit.subjects()[5:] == [
        *("M1", "M2", "execution complete", "QA review", "cleanup + decision checklist", "task 1 complete")
    ]
    assert pit.verdict() == "unproven (no test fails without the change)"
    assert len(pit.checks_run()) == 3, "once for the base and each milestone, and never again for a tree"
    assert pit.git("status", "--porcelain", cwd=pit.worktree()) == ""
    assert not list(pit.garage.data.glob("checkouts/*/*"))


def test_follow_up_questions_return_to_the_pit_stop(pit):
    more = QUESTIONS + "\n## Follow-up Questions (Round 1 of 3)\n\n### Q2: And then?\n\n**Answer:** On.\n"
    pit.script({"product review": in_turn(writes(_01_product_questions=more), SCRIPTS["product review"])})
    pit.run("race")
    assert pit.go_on() == "need_product"
    assert pit.state()["rounds"] == {"ai_product_review": 1}
    assert pit.go_on() == "need_design"


def test_a_failed_lap_is_retried_with_its_error_and_a_trivial_task_skips_ahead(pit):
    pit.script({"objective review": in_turn(says("Done!"), writes(_03_plan_questions=QUESTIONS))})
    assert pit.run("race") == "error"
    assert pit.drive() == "error"
    assert pit.drive(retry=True) == "need_plan"
    assert "It said: Done!" in pit.sessions()[1].prompt


def test_a_gate_a_stall_and_a_resume(pit):
    pit.script({"milestone m1": in_turn(says("Hm."), says("Hm."), says("Hm."), milestone)})
    pit.plant_execution("G1", "M1")
    pit.drive()
    assert (pit.state()["operator_milestone"], pit.laps) == ("G1", [])
    pit.go_on()
    assert (pit.statuses(), len(pit.laps)) == ({"G1": "done", "M1": "needs_operator"}, 2)
    pit.go_on()
    assert len(pit.laps) == 3
    assert pit.go_on() == "fine_tuning"


@pytest.mark.parametrize(("loops", "passes"), [(None, 3), (1, 1), ({"race": 4}, 4)])
def test_review_loops_bounds_the_repairs_of_a_milestone(pit, loops, passes):
    pit.configure(commands=NOT_BROKEN, limits={"review_loops": loops})
    pit.script({"milestone": BREAKS})
    pit.plant_execution("M1")
    assert pit.drive() == "need_operator"
    assert len(pit.laps) == passes
    assert f"still fail after {passes} pass" in pit.state()["operator_reason"]


def test_review_loops_bounds_the_repairs_of_the_cleanup(pit):
    pit.configure(commands=NOT_BROKEN, limits={"review_loops": 2})
    breaks = does("touch broken.txt", status=None)
    pit.script({"cleanup": in_turn(breaks, breaks, does("rm broken.txt", status=None))})
    pit.plant("cleanup_ready", {"04_execute.md": playbook("M1:done")})
    assert pit.drive() == "need_operator"
    assert "The checks failed" in pit.sessions()[1].prompt
    assert pit.go_on() == "need_decision"


def test_the_backstop_ends_a_playbook_that_keeps_growing(pit):
    def endless(turn):
        row = f"| M{int(turn.row[1:]) + 1} | More | agent | pending |"
        return does(f"echo '{row}' >> {turn.folder}/04_execute.md")(turn)

    pit.script({"milestone": endless})
    pit.plant_execution("M1")
    pit.drive()
    assert len(pit.laps) == 4
    assert "safety limit" in pit.state()["operator_reason"]


def test_the_spend_limit_pauses_and_a_stash_of_the_state_does_not_reset_it(pit):
    pit.configure(limits={"task_usd": 1})
    pit.script({"objective review": lambda turn: [Reply([text("No.")], usage={"input_tokens": 300_000})]})
    assert pit.run("race") == "error"
    pit.git("checkout", "HEAD~1", "--", "state.yml", cwd=pit.folder())
    pit.drive()
    assert pit.drive(retry=True) == "need_operator"
    assert (pit.state()["pause_kind"], len(pit.laps)) == ("spend", 1)


def test_a_refused_login_is_an_error_at_once(pit):
    pit.script({"objective review": lambda turn: [Failure(401)]})
    assert pit.run("race") == "error"
    assert "refused the login" in pit.state()["error_message"]


def test_a_paid_answer_outlives_a_crash(pit, monkeypatch):
    def dies(*arguments):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr("vibe_racer.laps.writing.with_operator_edits", dies)
        pit.run("race")
    assert pit.drive() == "need_product"
    assert pit.laps == ["objective review"]


def test_feedback_at_the_qa_stop_becomes_milestones(pit):
    pit.script({"new milestones": writes(_04_execute=playbook("M1:done", "M2"))})
    pit.plant_execution("M1")
    pit.drive()
    revise(pit.task(), "Greet twice", pit.seams)
    assert pit.drive() == "fine_tuning"
    assert pit.laps[2:] == ["new milestones", "milestone m2", "qa review"]
    assert "Greet twice" in pit.sessions("qa")[1].prompt


def test_approve_has_the_checks_of_a_tick(pit):
    pit.run("race")
    pit.edit("01_product_questions.md", "The short one.", "")
    with pytest.raises(Problem, match="no answer"):
        approve(pit.task())
    pit.edit("01_product_questions.md", "**Answer:**", "**Answer:** Mine.")
    approve(pit.task())
    assert pit.drive() == "need_design"


def test_a_task_whose_settings_vanish_stops_and_can_get_them_back(pit):
    pit.configure(commands=NOT_BROKEN)
    pit.new("express")
    before = (pit.root / ".vibe-racer.yml").read_text()
    pit.git("stash", "--include-untracked")
    with pytest.raises(Halt, match=r"is gone") as halt:
        pit.drive()
    assert not pit.laps
    assert Path(str(halt.value).split()[-2]).read_text() == before
    pit.configure()
    pit.drive()
    assert "has changed since this task last ran" in pit.said
