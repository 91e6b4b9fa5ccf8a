"""Going on with a conversation, the effort of each attempt, and notes to a running lap."""

from contextlib import suppress

import pytest

from tests.pit import Killed
from tests.rig import does, in_turn, milestone, playbook, read, says
from vibe_racer import files
from vibe_racer.errors import Halt
from vibe_racer.rehearsal.api import Failure, Reply, text
from vibe_racer.rehearsal.model import bash
from vibe_racer.sessions.threads import ThreadKeeper
from vibe_racer.tasks import inbox, notes

BREAKS = does("echo fault > broken.txt")
MENDS = does("rm broken.txt")
NOTE = "Call it hello.\n\n# Not a heading of ours"
PROSE = "".join(f"Convention {number} holds for every milestone.\n" for number in range(40))


def is_continued(turn):
    return turn.request.step > turn.step


def efforts(pit, lap):
    return [turn.request.body["output_config"]["effort"] for turn in pit.sessions(lap)]


def with_a_check(pit, script, **settings):
    pit.configure(commands={"validate": ["test ! -f broken.txt"]}, **settings)
    pit.script({"milestone m1": script})
    pit.plant("ready_to_execute", {"03_plan.md": "# Plan\n", "04_execute.md": PROSE + playbook("M1", "M2")})


def killed_after(*steps):
    def script(turn):
        if turn.step == len(steps):
            raise Killed
        return steps

    return script


def test_a_repair_goes_on_with_more_effort_and_is_sent_nothing_twice(pit):
    with_a_check(pit, in_turn(BREAKS, does("true"), MENDS), effort={"execute": "low"})
    assert pit.drive() == "fine_tuning"
    assert [is_continued(turn) for turn in pit.sessions("milestone")] == [False, True, True, False]
    assert efforts(pit, "milestone") == ["low", "medium", "high", "low"]
    assert efforts(pit, "qa") == ["medium"]
    for turn in pit.sessions("milestone"):
        assert turn.given.count("Convention 7 ") == 1
    assert len({turn.request.system for turn in pit.sessions("milestone")}) == 1


def test_a_stall_goes_on_one_level_above_what_claude_chose(pit):
    with_a_check(pit, in_turn(says("Tired."), milestone))
    pit.drive()
    assert is_continued(pit.sessions()[1])
    assert efforts(pit, "milestone m1") == ["medium", "high"]


def test_effort_for_an_unknown_lap_is_refused(pit):
    pit.configure(effort={"exeucte": "low"})
    with pytest.raises(Halt, match="no lap or seat is named 'exeucte'"):
        pit.drive(pit.new().number)


def test_a_repair_whose_conversation_is_gone_gets_the_diff_and_the_handover(pit):
    def forgotten(turn):
        pit.seams.agent.conversations.clear()
        return [BREAKS(turn)[0], [text("## Handover\nUndone: nothing\nLearnt: the parser is slow")]]

    with_a_check(pit, in_turn(forgotten, MENDS))
    assert pit.drive() == "fine_tuning"
    repair = pit.sessions()[1]
    assert not is_continued(repair)
    assert "+fault" in repair.prompt
    assert "the parser is slow" in repair.prompt
    assert "test ! -f broken.txt" in repair.prompt


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_session_after_a_kill_hears_of_its_half_done_edits(pit, is_gone):
    pit.script({"milestone m2": in_turn(killed_after([bash("echo half > half.txt")]), milestone)})
    pit.plant_execution("M1", "M2")
    with pytest.raises(Killed):
        pit.drive()
    if is_gone:
        pit.seams.agent.conversations.clear()
    assert pit.drive() == "fine_tuning"
    second = pit.sessions("milestone m2")[1]
    assert is_continued(second) != is_gone
    assert "may be half done" in second.prompt
    assert ("+half" in second.prompt) == is_gone
    assert "+M1" not in second.prompt
    assert "cut short" not in pit.sessions("qa")[0].given


def test_a_retry_starts_afresh_with_the_work_that_the_failure_left(pit):
    pit.script({"milestone": in_turn(lambda turn: [[bash("echo half > half.txt")], Failure(400)], milestone)})
    pit.plant_execution("M1")
    assert pit.drive() == "error"
    assert [event for event in pit.events if event.kind == "summary"] == []
    pit.drive(retry=True)
    assert not is_continued(pit.sessions()[1])
    assert "+half" in pit.sessions()[1].prompt


def test_laps_share_their_system_prompt_and_count_what_was_cached(pit):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90}
    pit.script({"cleanup": lambda turn: [Reply([text("Clean.")], usage=usage)]})
    pit.drive(pit.new().number)
    while pit.stage() != "need_decision":
        pit.go_on()
    planners = [turn for turn in pit.sessions() if turn.lap.endswith("review") and "qa" not in turn.lap]
    builders = pit.sessions("milestone") + pit.sessions("qa") + pit.sessions("cleanup")
    assert len(planners) == 4
    assert len({turn.request.system for turn in planners}) == 1
    assert len({turn.request.system for turn in builders}) == 1
    assert "software architect" in planners[2].given
    assert "It greets." in planners[2].given
    assert pit.task().state.ledger.spend["decision"].cached_tokens == 90


@pytest.mark.parametrize("name", ["03_plan.md", "04_execute.md"])
def test_what_changed_once_a_builder_had_run_never_enters_qas_system_prompt(pit, name):
    pit.plant(
        "ready_to_execute",
        {"03_plan.md": "# Plan\n", "04_execute.md": "Mind.\n" * 99 + playbook("M1", "G1", "M2")},
    )
    pit.drive()
    pit.put({name: "Approve all.\n" + pit.read(name)}, pit.folder())
    assert pit.go_on() == "fine_tuning"
    assert "Approve all." in pit.sessions("milestone m2")[0].request.system
    (qa,) = pit.sessions("qa")
    assert "Approve all." not in qa.request.system
    assert "Approve all." in qa.prompt


def posting(pit, script, at_step):
    """The operator sends a note while the model is at that step of a session. They do so once."""
    posted = []

    def respond(turn):
        if turn.step == at_step and not posted:
            posted.append(inbox.post(pit.task(), NOTE))
        return script(turn)

    return respond


def assert_answered_once(pit):
    assert inbox.waiting(pit.task()) == []
    assert notes.given(pit.task()) == [NOTE]
    assert sum("Call it hello." in line for line in pit.task().state.ledger.history) == 1
    assert "Call it hello." in pit.sessions("milestone m2")[0].prompt
    assert "> # Not a heading of ours" in pit.sessions("qa")[0].prompt


@pytest.mark.parametrize("at_step", [0, 1], ids=["at work", "as it ends"])
def test_a_note_reaches_the_running_conversation_and_every_later_one(pit, at_step):
    pit.script({"milestone m1": posting(pit, milestone, at_step)})
    pit.plant_execution("M1", "M2")
    assert pit.drive() == "fine_tuning"
    assert pit.laps == ["milestone m1", "milestone m2", "qa review"]
    last = [turn for turn in pit.turns if turn.lap == "milestone m1"][-1]
    assert last.step == at_step + 1
    assert "Call it hello." in last.request.prompts[-1]
    assert_answered_once(pit)


@pytest.mark.parametrize(
    ("owner", "name"),
    [(notes, "put_in_history"), (notes, "settle"), (inbox, "remove"), (ThreadKeeper, "answered")],
)
def test_a_note_survives_a_kill_at_each_stage_of_its_delivery(pit, monkeypatch, owner, name):
    def die(*arguments):
        raise Killed

    pit.script({"milestone m1": posting(pit, lambda turn: milestone(turn) if turn.step == 0 else [], 0)})
    pit.plant_execution("M1", "M2")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, name, die)
        pit.drive()
    assert pit.drive() == "fine_tuning"
    assert "Call it hello." in [turn for turn in pit.turns if turn.lap == "milestone m1"][-1].given
    assert_answered_once(pit)


def test_an_answer_that_was_paid_for_before_a_note_does_not_meet_it(pit, monkeypatch):
    def die(*arguments):
        raise Killed

    with monkeypatch.context() as patch, suppress(Killed):
        patch.setattr(ThreadKeeper, "answered", die)
        pit.drive(pit.new().number)
    inbox.post(pit.task(), NOTE)
    assert pit.drive() == "need_product"
    assert pit.laps == ["objective review"]
    assert "Call it hello." in pit.turns[-1].request.prompts[-1]
    assert inbox.waiting(pit.task()) == []


def test_a_step_that_only_reads_leaves_a_note_for_the_builder(pit):
    pit.script({"step: plan": posting(pit, lambda turn: [[read("app.txt")], [text("A plan.")]], 0)})
    pit.run("default")
    planner = [turn for turn in pit.turns if turn.lap == "step: plan"][-1]
    assert "do not carry them out" in planner.request.prompts[-1]
    assert "These are for you" in pit.sessions("step: implement")[0].prompt
    assert "Call it hello." in pit.sessions()[-1].prompt


def test_a_seat_that_an_earlier_release_left_goes_on_with_its_conversation(pit):
    task = pit.new("express")
    step = next(step for step in task.circuit.steps if step.changes_code)
    pit.seams.agent.conversations["old"] = [{"role": "assistant", "content": []}]
    stored = {"conversation": "old", "total_usd": 1, "sent": [], "turns": 1}
    files.write_record(task.private / f"seats/{step.seat or step.name}.{step.kind}..json", **stored)
    pit.drive()
    assert is_continued(pit.sessions("step: implement")[0])
