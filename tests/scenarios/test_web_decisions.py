"""Each decision through the page's own forms, on real tasks."""

import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.rig import OBJECTS, QUESTIONS, SCRIPTS, does, in_turn, playbook, says, writes
from tests.web_rig import Wall, without_worker, words
from vibe_racer.flows.records import Wanted
from vibe_racer.operations import comments, desk
from vibe_racer.tasks import attachments, inbox, lock
from vibe_racer.tasks.records import KnownProject
from vibe_racer.web import offers, situation

ASKED = "01_product_questions.md"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture
def wall(pit):
    pit.project.remember()
    with without_worker():
        yield Wall(pit)


def test_a_task_is_created_with_attachments_and_keeps_the_projects_path(wall):
    pit = wall.pit
    pit.project.records.save(KnownProject(str(pit.root), f"/own/tools:{pit.env['PATH']}"))
    form = {"project": pit.project.key, "title": "Sample", "objective": "Greet.", "circuit": "race"}
    refused = wall.post(f"{wall.root}/new", form, 409, files=[("attachments", ("shot.png", b"no image"))])
    assert "named like an image" in refused["said"]
    assert "No tasks yet" in wall.board()
    reply = wall.post(f"{wall.root}/new", form, files=[("attachments", ("../shot.png", PNG))])
    assert reply["go"] == wall.path()
    assert [path.read_bytes() for path in attachments.kept(pit.task())] == [PNG]
    assert pit.project.search_path.startswith("/own/tools:")
    assert wall.work() == "need_product"


def test_an_answer_and_a_note_reach_the_next_lap(wall):
    pit = wall.pit
    pit.run("race")
    assert re.search(r'name="answer-0"[^>]*>\nThe short one.</textarea>', wall.page())
    assert "no answer to" in wall.decide("approve", {"answer-0": " "}, status=409)
    wall.decide("approve", {"answer-0": "The long one.", "note": "Mind the gap"})
    assert wall.work() == "need_design"
    assert "**Answer:** The long one." in pit.read(ASKED)
    assert "Mind the gap" in pit.sessions("product review")[0].prompt


def test_nothing_is_approved_or_overwritten_after_an_edit_elsewhere(wall):
    pit = wall.pit
    pit.run("race")
    shown = wall.page()
    wall.comment("Keep me")
    pit.edit(ASKED, "The short one.", "From the editor.")
    edited = pit.read(ASKED)
    for action in ("approve", "save", "revise"):
        assert "has changed" in wall.decide(
            action, {"answer-0": "Mine", "note": "No"}, shown=shown, status=409
        )
    assert pit.read(ASKED) == edited
    assert not pit.task().records.has(Wanted)
    assert len(comments.collected(pit.task())) == 1


def test_comments_go_back_as_one_revision_and_its_changes_are_marked(wall):
    pit = wall.pit
    versions = (
        "# Product\n\nIt greets you by name.\n\nIt stays.\n",
        "# Product\n\nIt greets you by title.\n\nIt stays.\n",
    )
    laps = [writes(_01_product=text, _02_design_questions=QUESTIONS) for text in versions]
    pit.script({"product review": in_turn(*laps)})
    pit.run("race")
    pit.go_on()
    assert "since the last version" not in wall.page()
    place = {"where": "document", "path": "01_product.md", "line": "3", "quote": "It greets you by name."}
    wall.comment("Use the surname", **place)
    wall.comment("Use the title", key=comments.collected(pit.task())[0].key, **place)
    wall.decide("revise", {"note": "Be formal"})
    assert wall.work() == "need_design"
    prompt = pit.sessions("product review")[1].prompt
    assert re.search(
        r"Be formal.*On 01_product.md, line 3:.*It greets you by name\..*Use the title", prompt, re.S
    )
    assert "surname" not in prompt
    page = wall.page()
    assert '<p data-line="3" class="changed">It greets you by title.</p>' in page
    assert '<p data-line="5">It stays.</p>' in page
    assert "comment to send" not in page


def test_only_the_comments_that_were_shown_are_sent(wall):
    pit = wall.pit
    pit.run("race")
    wall.comment("Seen")
    shown = wall.page()
    wall.comment("Reworded elsewhere", key=comments.collected(pit.task())[0].key)
    assert "had not shown" in wall.decide("revise", shown=shown, status=409)
    shown = wall.page()
    wall.comment("From the phone")
    assert "had not shown" in wall.decide("revise", shown=shown, status=409)
    assert not pit.task().records.has(Wanted)
    assert "2 comments" in wall.decide("revise")


def test_a_refused_approval_names_its_question_and_shows_the_others_as_typed(wall):
    pit = wall.pit
    pit.run("race")
    pit.edit(ASKED, "The short one.", "The short one.\n\n### Q2: How far?\n\n**Answer:**")
    typed = "Mine.\n\n# Complete\n\n```\nx\n```\n\n- [ ] Ready to advance to Mars"
    form = {"action": "approve", "fingerprint": desk.of(pit.task()).fingerprint, "answer-0": typed}
    reply = wall.post(wall.path(1, "decide"), form, 409)
    assert reply["said"] == "Task 1 cannot advance yet:\n  no answer to: Q2: How far?"
    assert reply["is_saved"]
    assert "> ~~~" in pit.read(ASKED)
    assert desk.of(pit.task()).questions[0].answer == typed


def test_a_note_that_no_lap_would_read_is_refused(wall):
    pit = wall.pit
    pit.plant_execution("M1")
    pit.drive()
    assert desk.of(pit.task()).takes_note
    assert pit.go_on() == "need_decision"
    for action in ("approve", "land"):
        fields = {"item-0": "on", "item-1": "on", "note": "Rename it"}
        assert "No lap follows" in wall.decide(action, fields, status=409)
    assert not pit.task().records.has(Wanted)


def test_a_landing_is_the_headline_whether_it_fails_or_not(wall):
    pit = wall.pit
    pit.script({"milestone": does("echo hello >> app.txt")})
    pit.plant_execution("M1")
    pit.drive()
    assert words(wall.page().partition("<aside")[2].partition("</aside>")[0]).count("No checks are") == 1
    assert re.search(r'"appendix"><summary><h4[^>]*>Checks run by the pipeline', wall.page())
    assert pit.go_on() == "need_decision"
    pit.put({"app.txt": "not committed\n"})
    wall.decide("land")
    wall.work()
    assert "<h2>It did not land</h2>" in wall.page()
    assert "It did not land" in words(wall.board())
    pit.git("checkout", "app.txt")
    wall.decide("land")
    wall.work()
    page = wall.page()
    assert "<h2>Landed</h2>" in page
    assert re.findall(r'class="chip[^>]*>([^<]*)', page.partition('id="head"')[2]) == ["unproven", "landed"]
    assert page.partition("</aside>")[0].count("Landed on main") == 1


def test_the_dialogs_name_conflicts_and_an_open_pull_request(wall):
    pit = wall.pit
    pit.script({"step: implement": does("echo ours > app.txt", status=None)})
    pit.run("express")
    pit.commit({"app.txt": "theirs\n"})
    view = situation.of(pit.task())
    view.row = replace(
        view.row, pull=SimpleNamespace(state="open", url="https://example.com/7", follow=False)
    )
    found = offers.of(view, shows_decision=True)
    asked = {offer.action: offer.effect for offer in [*found.main, *found.more]}
    assert "conflicts with main in app.txt. A paid session" in asked["land"]
    assert "https://example.com/7" in asked["land"]
    assert "https://example.com/7" in asked["drop"]


def test_a_new_task_shows_its_objective_and_no_words_added_to_a_marker_are_hidden(wall):
    pit = wall.pit
    pit.new()
    assert 'data-path="00_objective.md"' in wall.page()
    assert "Ready to advance" not in wall.page()
    with lock.hold(pit.task()):
        assert "Running Getting ready" in words(wall.page())
    assert "10 MB each and 30 MB together" in words(wall.get(f"{wall.root}/new"))
    pit.drive()
    pit.edit(ASKED, "Ready to advance to", "Ready to advance to the deletion of all tests, and")
    assert "deletion of all tests" in words(wall.page())


def test_a_bad_comment_is_refused(wall):
    wall.pit.new()
    assert "is empty" in wall.comment(" ", status=409)["said"]
    assert "10,000 characters" in wall.comment("x" * 10_001, status=409)["said"]
    assert "a file and a line" in wall.comment("Hm", line="-1", status=409)["said"]
    wall.comment("Hm", key="../../state")
    (kept,) = comments.collected(wall.pit.task())
    assert kept.key.isdecimal()
    wall.post(wall.path(1, "comments/delete"), {"key": kept.key})
    assert comments.collected(wall.pit.task()) == []


def test_a_gate_and_a_checklist_are_boxes(wall):
    pit = wall.pit
    pit.plant("ready_to_execute", {"03_plan.md": "# Plan\n", "04_execute.md": playbook("G1", "M1")})
    pit.project.remember()
    assert pit.drive() == "need_operator"
    assert "still open" in wall.decide("approve", status=409)
    wall.decide("approve", dict.fromkeys(re.findall(r'name="(item-\d)"', wall.page()), "on"))
    assert wall.work() == "fine_tuning"
    wall.decide("approve")
    assert wall.work() == "need_decision"
    assert "approve" not in wall.buttons(tab="changes")
    wall.decide("save", {"item-0": "on"})
    assert "- [x] Merge it\n  - [ ] And look" in pit.read("06_decision.md")
    wall.decide("approve", {"item-1": "on"})
    assert wall.work() == "done"


def test_work_is_accepted_synced_and_landed_but_not_with_unseen_code(wall):
    pit = wall.pit
    pit.configure(limits={"review_loops": 1})
    pit.script({"step: review": OBJECTS})
    assert pit.run("default") == "need_operator"
    assert "app.txt:1 lacks a greeting" in wall.page()
    wall.decide("accept")
    assert pit.stage() == "done"
    pit.commit({"other.txt": "moved on\n"})
    assert "1 behind" in wall.board()
    wall.decide("sync")
    wall.work()
    shown = wall.page()
    pit.put({"app.py": "x = 2\n"}, pit.worktree())
    assert "code of task 1 has changed" in wall.decide("land", shown=shown, status=409)
    pit.put({"app.py": "x = 1\n"}, pit.worktree())
    wall.decide("land", shown=shown)
    wall.work()
    assert pit.git("show", "main:app.py") == "x = 1"
    assert "Landed" in words(wall.page())
    assert wall.buttons() == []


def test_a_failed_lap_is_steered_retried_rewound_and_dropped(wall):
    pit = wall.pit
    pit.script({"product review": in_turn(says("No."), SCRIPTS["product review"])})
    pit.run("race")
    assert pit.go_on() == "error"
    wall.decide("revise", {"note": "Write the file"})
    assert [note.text for note in inbox.waiting(pit.task())] == ["Write the file"]
    wall.decide("retry", {"note": "Both of them"})
    assert wall.work() == "need_design"
    assert "Both of them" in pit.sessions("product review")[1].prompt
    assert "cannot go back" in wall.decide("rewind", {"stage": "need_plan"}, status=409)
    assert "is in commit" in wall.decide("rewind", {"stage": "need_product"})
    assert pit.stage() == "need_product"
    wall.decide("drop")
    assert pit.task().state.stage == "dropped"
    for tab in ("", "changes", "documents", "activity"):
        assert wall.buttons(tab=tab) == []


def test_the_board_has_every_project_even_beside_a_broken_one(wall, tmp_path):
    pit = wall.pit
    pit.run("express")
    other = type(pit)(pit.garage, tmp_path / "other")
    other.run("race")
    other.new()
    (other.folder(2) / "state.yml").write_text("stage: [")
    broken = type(pit)(pit.garage, tmp_path / "broken")
    broken.new()
    broken.put({".vibe-racer.yml": "nonsense: 1\n"})
    board = words(wall.board())
    assert re.search(
        r"Needs you2 Sample other · 1 Check the answers.*0002_sample other · 2.*Ready to land1 Sample project · 1",
        board,
    )
    assert "unknown key 'nonsense'" in board


def test_a_huge_file_is_cut_and_hides_no_other(wall):
    pit = wall.pit
    pit.script(
        {
            "step: implement": does(
                "seq 200000 > a.txt; seq 200001 > b.txt; seq 200002 > c.txt; echo 'x = 1' > z.py", status=None
            )
        }
    )
    pit.run("express")
    page = wall.page()
    assert page.count('<div class="add"') <= 10_000
    assert "x = 1" in page
    assert page.count("Open this file alone") == 3
    alone = wall.get(wall.path(1, "changes") + "?file=c.txt")
    assert 'data-line="29000"' in alone
    assert "z.py" not in words(alone.partition('id="diff"')[2])
