"""What the operator is told at each stop, in a pause's block and in the brief."""

import re
from pathlib import Path

from tests.rig import OBJECTS, does, playbook, writes
from vibe_racer.cli import common
from vibe_racer.rehearsal.api import Reply
from vibe_racer.tasks import brief, transitions
from vibe_racer.tasks.state import LapCost

PLAYBOOK = playbook("M1", "M2") + "\n# Complete\n\n- [ ] Ready to advance to Execution\n"


def to_read(pit):
    return [path.name for path in pit.status().to_read]


def actions(pit):
    return [choice.action for choice in pit.status().choices]


def test_each_pit_stop_names_what_its_lap_wrote(pit):
    pit.run("race")
    named = [to_read(pit)]
    for _ in range(4):
        pit.go_on()
        named.append(to_read(pit))
    assert named == [
        ["01_product_questions.md"],
        ["01_product.md", "02_design_questions.md"],
        ["02_design.md", "03_plan_questions.md"],
        ["03_plan.md", "04_execute.md"],
        ["05_qa.md", "run-brief.md"],
    ]
    assert pit.status().verdict == "It works."
    assert actions(pit) == ["approve", "revise"]


def test_after_a_report_that_would_not_merge_the_screen_says_so_and_offers_revise_first(pit, capsys):
    report = writes(_05_qa="# QA\n\nI would NOT merge this. It crashes.\n\n## What works\n")
    pit.script({"milestone": does("echo More >> README.md"), "qa review": report})
    pit.plant_execution("M1")
    pit.drive()
    common.report(pit.task(), pit.status())
    screen = capsys.readouterr().out
    assert "QA would not merge this" in screen
    assert "It crashes." in screen
    assert "Next: vibe-racer revise 1" in screen
    assert re.search(r"Or: +tick", screen)
    pit.go_on()
    assert pit.go_on() == "done"
    assert pit.verdict().startswith("accepted by the operator against QA's advice")


def test_a_pause_on_a_verdict_names_the_review_and_every_way_on(pit):
    pit.configure(limits={"review_loops": 1})
    pit.script({"step: review": OBJECTS})
    pit.run()
    assert pit.status().verdict == "not merge-ready: review requested changes"
    assert to_read(pit) == ["operator.md", "review.md", "run-brief.md"]
    assert actions(pit) == ["approve", "revise", "accept", "drop"]


def test_the_sign_off_says_what_earlier_milestones_cost_once_there_are_some(pit):
    def costs_a_dollar(turn):
        calls, ending = does(f"touch {turn.row}")(turn)
        return [Reply(calls, usage={"input_tokens": 250_000}), ending]

    pit.script({"milestone": costs_a_dollar})
    pit.plant("need_execution", {"04_execute.md": PLAYBOOK})
    pit.drive()
    assert "cost" not in " ".join(pit.status().notes)
    pit.go_on()
    pit.plant("need_execution", {"04_execute.md": PLAYBOOK}, name="0002_next")
    pit.drive(2)
    notes = " ".join(pit.status(2).notes)
    assert "2 earlier milestones cost $1.00 on average" in notes
    assert "would cost $2.00" in notes


def test_a_pause_has_a_few_lines_of_output_and_the_path_of_the_rest(pit):
    pit.configure(
        commands={"validate": ["test ! -f broken || { seq 1000 2000; false; }"]}, limits={"review_loops": 1}
    )
    pit.script({"milestone": does("touch broken")})
    pit.plant_execution("M1")
    assert pit.drive() == "need_operator"
    paused = pit.read("04_execute.md")
    assert len(paused) < 1500
    assert "2000" in paused
    assert "\n1500\n" in Path(re.search(r"All of it is in (.+)\]", paused)[1]).read_text()


def test_a_flake_in_the_first_milestone_is_in_the_last_brief(pit, tmp_path):
    mark = tmp_path / "failed"
    pit.configure(commands={"validate": [f"test ! -f m1.txt || test -f {mark} || ! touch {mark}"]})
    pit.plant_execution("M1", "M2")
    assert [pit.drive(), pit.go_on(), pit.go_on()] == ["fine_tuning", "need_decision", "done"]
    assert "flaky during this task" in pit.read("run-brief.md")


def test_the_cost_gives_each_laps_share_of_cached_input(pit):
    state = pit.new().state
    state = transitions.charged(state, "plan", LapCost(1, 100, 1, input_tokens=100, cached_tokens=0))
    state = transitions.charged(state, "execute", LapCost(1, 300, 2, input_tokens=300, cached_tokens=270))
    assert brief.cost(state).splitlines()[2:] == [
        "| plan | 1 | 100 | 0% | $1.00 |",
        "| execute | 2 | 300 | 90% | $1.00 |",
        "| **Total** | 3 | | 68% | **$2.00** |",
    ]
