"""Each runner goes on with the conversation of the attempt that failed, at a higher effort."""

import pytest

from tests.rig import APPROVES, OBJECTS, does, in_turn, milestone, playbook, says

BREAKS = does("touch broken.txt", status=None)
MENDS = does("rm broken.txt; echo 'x = 1' > app.py", status=None)


def efforts(sessions):
    return [turn.request.body["output_config"]["effort"] for turn in sessions]


def goes_on(turn):
    return any(message["role"] == "assistant" for message in turn.request.body["messages"])


@pytest.mark.parametrize("lap", ["milestone", "cleanup", "step: implement"])
def test_a_repair(pit, lap):
    pit.configure(commands={"validate": ["test ! -f broken.txt"]})
    if lap == "milestone":
        pit.script({lap: in_turn(does("touch broken.txt"), does("rm broken.txt"))})
        pit.plant_execution("M1")
    elif lap == "cleanup":
        pit.script({lap: in_turn(BREAKS, MENDS)})
        pit.plant("cleanup_ready", {"04_execute.md": playbook("M1:done")})
    else:
        pit.script({lap: in_turn(BREAKS, MENDS)})
        pit.new("express")
    assert pit.drive() in ("fine_tuning", "need_decision", "done")
    sessions = pit.sessions(lap)
    assert list(map(goes_on, sessions)) == [False, True]
    assert efforts(sessions) == ["medium", "high"]
    assert "test ! -f broken.txt: failed" in sessions[1].prompt


def test_a_stall_but_not_the_next_milestone(pit):
    pit.script({"milestone m1": in_turn(says("Later."), milestone)})
    pit.plant_execution("M1", "M2")
    assert pit.drive() == "fine_tuning"
    sessions = pit.sessions("milestone")
    assert list(map(goes_on, sessions)) == [False, True, False]
    assert efforts(sessions) == ["medium", "high", "medium"]
    assert "M1 still open" in sessions[1].prompt


def test_a_second_pass_after_a_review(pit):
    pit.script({"step: review": in_turn(OBJECTS, APPROVES)})
    assert pit.run() == "done"
    assert efforts(pit.sessions("step: implement")) == ["medium", "high"]
    assert list(map(goes_on, pit.sessions("step: review"))) == [False, True]
