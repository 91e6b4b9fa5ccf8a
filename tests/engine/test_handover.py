"""What one session passes on to the next, and what becomes of work that is left undone."""

import pytest

from tests.pit import Killed
from tests.rig import APPROVES, OBJECTS, SCRIPTS, answers, does, in_turn, milestone, playbook, says, writes
from vibe_racer.operations.accept import accept
from vibe_racer.operations.revise import revise
from vibe_racer.rehearsal.api import text
from vibe_racer.rehearsal.model import bash
from vibe_racer.tasks import brief

ADMISSION = "It greets. The export is NOT implemented."
CHECKED = {"validate": ["test -f app.txt"]}
WRITES_PROSE = does("echo More. >> README.md", status=None)


def ending(script, words):
    """The script, with another final message."""
    return lambda turn: [*script(turn)[:-1], [text(words)]]


def test_each_lap_of_a_race_has_what_the_earlier_ones_left(pit):
    planned = "## Handover\nFiles:\n- app.txt: the greeting\nLearnt: one test runs with `make one`"
    built = "## Handover\nChanged: added the first part\nDeparted: one file, not two\nUndone: nothing"
    pit.script(
        {
            "objective review": ending(SCRIPTS["objective review"], planned),
            "milestone m1": ending(milestone, built),
        }
    )
    assert pit.run("race", auto=True) == "fine_tuning"
    assert len(pit.laps) == 7
    for later in pit.sessions()[1:]:
        assert "app.txt: the greeting" in later.prompt
        assert "`make one`" in later.prompt
    for lap in ("milestone m2", "qa"):
        assert "(M1) added the first part" in pit.sessions(lap)[0].prompt
    assert "## Departures from the plan\n\n- (M1) one file, not two" in pit.read("run-brief.md")


def test_a_short_circuit_passes_it_on_once_and_keeps_the_description(pit):
    described = (
        "Built.\n\n## Handover\nUndone: nothing\nSubject: Greet the user.\nDescription: It now says hello."
    )
    pit.script(
        {
            "step: plan": says("Change app.txt.\n\n## Handover\nLearnt: it is all in one file"),
            "step: implement": ending(WRITES_PROSE, described),
        }
    )
    assert pit.run("default") == "done"
    assert pit.sessions("step: implement")[0].given.count("it is all in one file") == 1
    assert "Add files" in pit.sessions("step: implement")[0].prompt, "the project's own subjects"
    state = pit.task().state
    assert brief.subject(state) == "Greet the user"
    assert brief.description(state) == "It now says hello."
    assert pit.read("run-brief.md").startswith("# Greet the user\n\nIt now says hello.\n")


def test_what_a_milestone_only_says_in_passing_reaches_everyone(pit):
    pit.script({"milestone m1": ending(milestone, ADMISSION)})
    pit.plant_execution("M1", "M2")
    assert pit.drive() == "fine_tuning"
    item = "U1, from M1: The export is NOT implemented."
    assert item in pit.sessions("milestone m2")[0].prompt
    assert item in pit.sessions("qa")[0].prompt
    assert item in pit.read("05_qa.md")
    assert item in pit.read("run-brief.md")
    assert f"Left undone: {item}" in pit.status().notes
    assert pit.status().choices[0].action == "revise"
    assert [pit.go_on(), pit.go_on()] == ["need_decision", "done"]
    assert pit.verdict().startswith("accepted by the operator with 1 thing left undone")
    assert item in pit.read("run-brief.md")


def test_a_new_milestone_can_finish_it(pit):
    pit.configure(commands=CHECKED)
    builds = does("echo More. >> README.md")
    pit.script(
        {
            "milestone m1": ending(builds, ADMISSION),
            "new milestones": writes(_04_execute=playbook("M1:done", "M2")),
            "milestone m2": ending(builds, "## Handover\nUndone: nothing\nSettled: U1: it exports now"),
        }
    )
    pit.plant_execution("M1")
    pit.drive()
    revise(pit.task(), "", pit.seams)
    pit.drive()
    assert "Settled by M2: it exports now" in pit.sessions("qa")[1].prompt
    assert pit.status().choices[0].action == "approve"
    pit.go_on()
    pit.go_on()
    assert pit.verdict() == "merge-ready"


def test_a_crash_before_the_checks_does_not_lose_it(pit, monkeypatch):
    def dies(*arguments):
        raise Killed

    pit.script({"milestone": ending(milestone, ADMISSION)})
    pit.plant_execution("M1")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr("vibe_racer.laps.milestones._take_handover", dies)
        pit.drive()
    pit.drive()
    assert pit.laps == ["milestone m1", "qa review"]
    assert "NOT implemented" in pit.sessions("qa")[0].prompt


def test_an_approval_that_passes_over_it_does_not_make_the_task_merge_ready(pit):
    pit.configure(commands=CHECKED)
    finishes = ending(WRITES_PROSE, "Done.\n\n## Handover\nSettled: U1: it exports now")
    pit.script({"step: implement": in_turn(ending(WRITES_PROSE, ADMISSION), finishes)})
    assert pit.run("default") == "need_operator"
    assert pit.verdict() == "not merge-ready: 1 thing left undone"
    assert "NOT implemented" in pit.read("operator.md")
    assert pit.go_on() == "done"
    assert pit.verdict() == "merge-ready"


def test_a_deciding_review_can_find_it_not_needed(pit):
    pit.configure(commands=CHECKED)
    settles = answers(decision="APPROVED", summary="Sound.", settled=["U1: the objective asks for no export"])
    pit.script({"step: implement": ending(WRITES_PROSE, ADMISSION), "step: review": settles})
    assert pit.run("default") == "done"
    assert pit.verdict() == "merge-ready"
    assert "Settled by review: the objective asks for no export" in pit.read("run-brief.md")


def test_a_structured_builder_can_leave_work_undone_and_an_adviser_cannot_settle_it(pit):
    report = {"summary": "Built.", "changed_files": [], "tests": [], "deviations": [], "risks": []}
    builds = answers(**report, handover="## Handover\nUndone: the export")
    pit.script(
        {
            "step: implement": lambda turn: [[bash("echo More. >> README.md")], *builds(turn)],
            "step: review_tests": answers(decision="APPROVED", settled=["U1: fine by me"]),
            "step: arbitrate": APPROVES,
        }
    )
    assert pit.run("panel-review") == "need_operator"
    accept(pit.task(), pit.seams)
    assert pit.verdict().startswith("accepted by the operator")
    assert "the export (The operator accepted that.)" in pit.read("run-brief.md")


def test_what_the_cleanup_leaves_undone_is_shown_at_the_checklist(pit):
    pit.script({"cleanup": says("## Handover\nUndone: the manual is generated, and I cannot run that")})
    pit.plant("cleanup_ready", {"04_execute.md": playbook("M1:done")})
    assert pit.drive() == "need_decision"
    assert "the manual is generated" in pit.status().notes[0]
    assert pit.status().verdict == "not merge-ready: 1 thing left undone"
    assert pit.status().choices[0].action == "revise"


def test_a_second_pass_is_asked_for_the_description_again(pit):
    def builds(subject):
        return lambda turn: [
            [bash("echo x >> app.py")],
            [text(f"## Handover\nUndone: nothing\nSubject: {subject}")],
        ]

    passes = in_turn(builds("Greet and wave"), builds("Greet"))
    pit.script({"step: implement": passes, "step: review": in_turn(OBJECTS, APPROVES)})
    pit.run()
    assert "Subject: <" in pit.sessions("step: implement")[1].prompt
    assert brief.subject(pit.task().state) == "Greet"
