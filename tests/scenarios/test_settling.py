"""A stop as a form shows it, and a form's reply."""

import pytest

from vibe_racer.errors import Problem
from vibe_racer.operations import desk
from vibe_racer.operations.desk import Reply


def test_a_changed_answer_and_a_note_reach_the_next_lap(pit):
    pit.run("race")
    shown = desk.of(pit.task())
    assert [(question.title, question.answer) for question in shown.questions] == [
        ("Q1: Which way?", "The short one.")
    ]
    desk.settle(
        pit.task(), Reply(shown.fingerprint, {0: "The long one."}, approves=True, note="Mind the gap")
    )
    assert pit.drive() == "need_design"
    assert "**Answer:** The long one.\n" in pit.read("01_product_questions.md")
    assert "Mind the gap" in pit.sessions("product review")[0].prompt
    assert list(desk.of(pit.task()).documents) == ["01_product.md", "02_design_questions.md"]


@pytest.mark.parametrize("name", ["01_product.md", "02_design_questions.md"])
def test_a_reply_to_documents_that_have_changed_writes_nothing(pit, name):
    pit.run("race")
    pit.go_on()
    shown = desk.of(pit.task())
    pit.edit(name, "# ", "# New ")
    before = pit.read("02_design_questions.md")
    with pytest.raises(desk.Stale):
        desk.settle(pit.task(), Reply(shown.fingerprint, {0: "Mine."}, approves=True))
    assert pit.read("02_design_questions.md") == before


def test_a_refused_approval_keeps_the_ticks(pit):
    pit.plant("need_decision", {"06_decision.md": "- [ ] One\n- [ ] Two\n\n- [ ] Ready to advance to Done\n"})
    pit.drive()
    shown = desk.of(pit.task())
    assert "land" in shown.choices
    with pytest.raises(Problem, match="still open: Two"):
        desk.settle(pit.task(), Reply(shown.fingerprint, ticks={0: True}, approves=True))
    assert [item.ticked for item in desk.of(pit.task()).items] == [True, False]
    assert pit.status().kind == "pit_stop"


def test_a_document_that_is_a_link_is_not_shown(pit, tmp_path):
    pit.run("race")
    pit.go_on()
    (tmp_path / "decoy").write_text("private")
    (pit.folder() / "01_product.md").unlink()
    (pit.folder() / "01_product.md").symlink_to(tmp_path / "decoy")
    assert list(desk.of(pit.task()).documents) == ["02_design_questions.md"]
