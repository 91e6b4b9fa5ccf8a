"""What a run's page and form make of text from agents and users."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from vibe_racer.flows import fields, markdown
from vibe_racer.git.patches import FileDiff
from vibe_racer.operations.desk import Desk, Item, Question


def desk(answer="Short.", title="Q1: Which?"):
    items = [Item("Look", False, 5), Item("Look", False, 6)]
    return Desk("q.md", {}, [Question(title, "", answer, range(1))], items, {"approve": "goes on"}, "f00d")


def defaults(shown, typed=None):
    return {name: field["default"] for name, field in fields.schema(shown, typed or {})["properties"].items()}


@given(st.text(max_size=40))
def test_a_form_that_nobody_touched_has_nothing_typed_in_it(answer):
    assert fields.typed_in(defaults(desk(answer))) == {}


def test_only_texts_may_be_empty_and_like_items_are_apart():
    schema = fields.schema(desk(), {})
    assert len(schema["properties"]) == 5
    assert set(schema["properties"]) - set(schema["required"]) == {"note", *fields.of_answers(desk())}


def test_the_options_of_a_question_stay_apart():
    question = Question("Q1: Which?", "Options:\n- A: short\n- B: well-known\n1. C", "A", range(1))
    shown = Desk("q.md", {}, [question], [], {}, "f00d")
    (name,) = fields.of_answers(shown)
    about = fields.schema(shown, {})["properties"][name]["description"]
    assert about == "Options: • A: short • B: well-known • 1. C"


def test_what_was_typed_comes_back_in_its_field_or_beside_the_form():
    (name,) = fields.of_answers(desk())
    typed = fields.typed_in(defaults(desk()) | {name: "Mine."})
    assert "Mine." in defaults(desk("Edited."), typed).values()
    assert fields.unplaced(desk("Edited."), typed) == []
    assert fields.unplaced(desk(title="Q1: Other?"), typed) == ["Mine."]


@pytest.mark.parametrize(
    "text",
    [
        "![a](http://decoy.invalid/a)",
        "<IMG src=http://decoy.invalid/a>",
        "<image src=http://decoy.invalid/a>",
        "```mermaid\ngraph\n```",
        "~~~ &#109;ermaid\ngraph\n~~~",
        '<code class="language-mermaid">graph</code>',
        '<code title=">" class="language-&#109;ermaid">graph</code>',
    ],
)
def test_no_document_shows_a_picture(text):
    html = MarkdownIt().render(markdown.inert(text)).lower()
    assert "<im" not in html
    assert '<code class="language-mermaid' not in html
    assert "<code title" not in html


def test_a_patch_cannot_leave_its_block_and_every_file_is_listed():
    patch = "diff --git a/a b/a\n@@ -1 +1 @@\n ~~~\n+![a](http://decoy.invalid/a)\n"
    files = [FileDiff("![b](c).md", 1, 0, patch=patch, is_cut=False), FileDiff("late.py", 9, 2)]
    text = markdown.diff(files, 3)
    assert "<img" not in MarkdownIt().render(text)
    assert "| late.py | 9 | 2 |" in text
    assert "**Left out, for its size.** `vibe-racer diff 3`" in text
