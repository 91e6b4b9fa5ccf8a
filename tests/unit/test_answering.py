import pytest
from hypothesis import given
from hypothesis import strategies as st

from vibe_racer.documents import answering, questions
from vibe_racer.documents.scan import scan

FILE = """# Questions

### Q1: Which way?

Short or long.

**Answer:** The *short* one,
by the river.

---

### Q2: When?

**Answer:**

# Complete

- [ ] Ready to advance to Product Review
"""
PIECES = [
    "\n",
    "\n\n",
    "word",
    " ",
    "```",
    "<!--",
    "-->",
    "# Complete",
    "### Q9: More?",
    "**Answer:** x",
    "---",
    "> ",
]
PIECES += ["- [x] Ready to advance to Product Review", "## Follow-up Questions (Round 1 of 3)", "1. **Bold**"]


def sources(document):
    return [answering.source(document, answer) for answer in questions.answers(document)]


def test_an_answer_is_read_as_it_was_typed():
    assert sources(scan(FILE)) == ["The *short* one,\nby the river.", ""]
    assert answering.explanation(scan(FILE), questions.answers(scan(FILE))[0]) == "Short or long."


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_answer_is_replaced(newline):
    changed = answering.with_answer(scan(FILE.replace("\n", newline)), 0, "Long.\r\n\r\n- by road")
    wanted = FILE.replace("The *short* one,\nby the river.", "Long.\n\n- by road")
    assert changed.text == wanted.replace("\n", newline)


@given(st.integers(0, 1), st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_answer_changes_the_rest_of_the_file_or_is_lost(index, typed):
    changed = answering.with_answer(scan(FILE), index, typed)
    assert [answer.question for answer in questions.answers(changed)] == ["Q1: Which way?", "Q2: When?"]
    assert sources(changed)[1 - index] == sources(scan(FILE))[1 - index]
    assert [box.ticked for box in changed.boxes if box.advances] == [False]
    assert questions.rounds(changed.text) == 0
    assert [word for word in typed.split() if word not in sources(changed)[index]] == []
