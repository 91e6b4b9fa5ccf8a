"""Each prompt is true, and no session is started with nothing to do."""

import pytest

from tests.rig import APPROVES, OBJECTS, answers, does, in_turn, milestone, says
from vibe_racer.checks.report import Report
from vibe_racer.evidence.results import CheckResult
from vibe_racer.operations.revise import revise
from vibe_racer.tasks import transitions

FINDS_NOTHING = answers(decision="APPROVED", summary="Sound.", findings=[])


def test_under_auto_no_prompt_says_that_a_person_decided(pit):
    pit.run("race", auto=True)
    for lap in ("product", "design", "plan"):
        prompt = pit.sessions(lap)[0].prompt
        assert "No person has read" in prompt
        assert "The operator has settled" not in prompt
        assert "Follow-up Questions (Round" not in prompt, "nobody would answer them"
    revise(pit.task(), "More", pit.seams)
    assert "03_plan_questions.md" in pit.task().state.progress.unread


def test_a_note_overrules_an_answer_and_later_laps_hear_of_it(pit):
    pit.run("race")
    task = pit.task()
    task.apply(transitions.with_note, "Take the long way after all.")
    task.save()
    pit.go_on()
    prompt = pit.sessions("product")[0].prompt
    assert "The operator has settled" in prompt
    assert "unless their note below says otherwise" in prompt
    pit.go_on()
    assert "Take the long way after all." in pit.sessions("design")[0].prompt


@pytest.mark.parametrize("when", ["committed at a stop", "during a milestone"])
def test_a_changed_answer_reaches_the_next_lap_whenever_it_is_made(pit, when):
    def change():
        pit.edit("01_product_questions.md", "The short one.", "The scenic one.")

    def while_the_operator_edits(turn):
        if when == "during a milestone" and turn.step == 0:
            change()
        return milestone(turn)

    pit.script({"milestone m1": while_the_operator_edits})
    pit.run("race")
    for _ in range(3):
        pit.go_on()
    if when == "committed at a stop":
        change()
        pit.git("commit", "-am", "Change my mind", cwd=pit.worktree())
    pit.go_on()
    told = [turn.lap for turn in pit.sessions() if "## Note from the operator" in turn.prompt]
    assert told == ["milestone m1" if when == "committed at a stop" else "milestone m2"]
    assert "The scenic one." in pit.sessions("qa")[0].prompt


def test_a_revision_can_edit(pit):
    pit.run("race")
    revise(pit.task(), "Ask about colour", pit.seams)
    pit.drive()
    revision = pit.sessions()[1]
    assert "Edit" in revision.request.tool_names
    assert "with Edit" in revision.prompt


@pytest.mark.parametrize("circuit", ["race", "express"])
def test_a_builder_is_told_to_reproduce_a_bug_first(pit, circuit):
    pit.run(circuit, auto=True)
    builder = pit.sessions("milestone" if circuit == "race" else "step: implement")[0]
    assert "first write a test that reproduces it" in builder.given


def test_a_repair_is_given_every_failing_test_by_name():
    tests = {f"test_a.py::test_{number}": "failed" for number in range(9)}
    told = Report([CheckResult(command="pytest", code=1, output="9 failed", tests=tests)]).for_repair
    assert [name for name in tests if name not in told] == []


def test_nobody_is_asked_to_answer_no_findings(pit):
    pit.script({"step: diff_review": FINDS_NOTHING})
    assert pit.run("quality-arbitration") == "done"
    assert pit.laps[-2:] == ["step: diff_review", "step: arbitrate"]
    assert "respond: skipped - there are no findings to answer" in pit.read("run-brief.md")


def test_what_the_arbiter_alone_finds_is_still_answered_and_checked(pit):
    pit.script(
        {
            "step: diff_review": FINDS_NOTHING,
            "step: arbitrate": in_turn(OBJECTS, APPROVES),
            "step: respond": does("echo 'y = 2' >> app.py", status=None),
        }
    )
    assert pit.run("quality-arbitration") == "done"
    assert pit.laps[-4:] == ["step: arbitrate", "step: respond", "step: second_review", "step: arbitrate"]


def test_nothing_is_cleaned_up_where_nothing_changed(pit):
    pit.script({"milestone": does()})
    pit.plant_execution("M1")
    pit.drive()
    assert pit.go_on() == "need_decision"
    assert "cleanup" not in pit.laps


@pytest.mark.parametrize(("said", "builds"), [("Moved.", 2), ("## Handover\nBehaviour: unchanged", 1)])
def test_a_refactor_is_not_sent_back_for_a_proof_that_it_cannot_have(pit, said, builds):
    test = (
        "import unittest, app\nclass T(unittest.TestCase):\n def test_%s(self): self.assertEqual(app.x, 1)\n"
    )
    pit.commit({"app.py": "x = 1\n", "test_old.py": test % "old", ".gitignore": "__pycache__\n"})
    pit.configure(commands={"validate": ["python -m unittest"]})
    refactors = does("echo 'x = 2 - 1' > app.py", "sed s/_old/_new/ test_old.py > test_new.py", status=None)
    pit.script({"step: implement": lambda turn: [refactors(turn)[0], *says(said)(turn)]})
    assert pit.run() == "done"
    assert len(pit.sessions("step: implement")) == builds
    assert pit.verdict().startswith("unproven")
