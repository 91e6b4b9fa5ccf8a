"""A task's documents are read as they were typed, or refused by line."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rig import playbook
from vibe_racer.documents import blocks, markers, objective, pause, questions
from vibe_racer.documents.pause import Notice
from vibe_racer.documents.scan import scan
from vibe_racer.documents.table import TableError, read_table
from vibe_racer.errors import Problem

few = settings(max_examples=60)
HEADER = "| Milestone | Name | Owner | Status |\n|---|---|---|---|\n"
SECOND = "| M2 | Two | agent | pending |\n"
savings = st.tuples(st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n", "\r"]))


def saved(text, way):
    bom, ending = way
    return bom + text.replace("\n", ending)


def rows(text):
    return [(row.id, row.operator, row.status) for row in read_table(text, "f").rows]


@pytest.mark.parametrize(
    "tail",
    [
        "\n| M2 | Two | agent |\n",
        "\nM2 | Two | pending\n",
        "<!-- later -->\n" + SECOND,
        "\n### Phase 2\n\n" + SECOND,
        "\n### Phase 2\n\n" + HEADER + SECOND,
        "\n## Phase 2\n\n" + HEADER + SECOND,
        "\n## Execution Status, continued\n\n" + HEADER + SECOND,
        "\n| Step | State |\n|---|---|\n| M2 | pending |\n",
        "\n| Tool | Use |\n|---|---|\n| make | all |\n\n" + SECOND,
        "\n# Complete\n\n- [ ] Ready to advance to Execution\n\n" + SECOND,
        "\n### Phase 2\n\n" + HEADER + "| M1 | Numbered anew | agent | pending |\n",
        "\n## Phase 2\n\n" + HEADER + "| M1 | Part M1 | agent | pending |\n" + SECOND,
        "\n| M2 |\n",
        "M2\tTwo\tagent\tpending\n",
        "\n- M2: Two (pending)\n",
        "| ~~M2~~ | Two | agent | pending |\n",
    ],
)
def test_a_row_that_would_not_run_is_refused(tail):
    text = playbook("M1") + tail
    with pytest.raises(TableError, match=f"f:{text.count(chr(10))}: "):
        read_table(text, "f")


@pytest.mark.parametrize(
    "tail",
    [
        "\n| Status | Meaning |\n|---|---|\n| pending | Not begun |\n",
        "\nStatuses are `pending` | `done`. M2 comes in a later task.\n",
        "\n### Summary\n\n| Milestone | Status |\n|---|---|\n| M1: One | pending |\n",
        "\n## Summary\n\n| Milestone | Status |\n|---|---|\n| M1 | pending |\n| M9 | pending |\n",
        "\n```\n" + SECOND + "```\n",
        "| | | | |\n",
    ],
)
def test_a_legend_a_summary_or_an_example_is_no_row(tail):
    assert rows(playbook("M1") + tail) == [("M1", False, "pending")]


@pytest.mark.parametrize("header", ["Owner (optional)", "Owners", "Who", "**Who?**", "Assigned to", "OWNER:"])
def test_other_names_for_the_owner(header):
    assert rows(playbook("G1").replace("Owner", header)) == [("G1", True, "pending")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Owner", "Onwer", "f:7: 'operator' looks like an owner"),
        ("| operator |", "| |", "f:7: G1 looks like a gate"),
        ("Part G1 | operator", "Sign it (operator) | -", "f:7: .* looks like an owner"),
        ("| Name |", "| Owner |", "f:5: two columns look like the Owner"),
        ("| Status |", "| Status | Notes |", "f:5: this header has 5 cells, and the line of dashes .* has 4"),
        ("|---|---|---|---|\n", "", "f:5: a line of plain dashes"),
    ],
)
def test_a_doubtful_owner_or_header_is_refused(old, new, message):
    with pytest.raises(TableError, match=message):
        read_table(playbook("G1").replace(old, new), "f")


ROW_SLIPS = [
    lambda line: "\n" + line,
    lambda line: "\n### Phase 2\n\n" + line,
    lambda line: "\n## Later\n\n" + HEADER + line,
    lambda line: "    " + line,
    lambda line: "- " + line,
    lambda line: line.strip("| "),
    lambda line: line.rsplit("|", 2)[0] + "|",
    lambda line: line + " more |",
    lambda line: line.replace(" ", ""),
    lambda line: line.replace(" ", "\u00a0"),
    lambda line: line.replace("|", "\t"),
    lambda line: line.replace("|", "｜"),
    lambda line: line.replace("Owner", "Who").replace("operator", "**Operator**"),
    lambda line: line.replace("Owner", "Party"),
    str.upper,
]


@given(st.lists(st.tuples(st.integers(4, 8), st.sampled_from(ROW_SLIPS)), max_size=2), savings)
def test_a_retyped_playbook_reads_the_same_or_is_refused_by_line(slips, way):
    lines = playbook("M1", "G1", "M2").splitlines()
    expected = rows("\n".join(lines))
    for line, slip in dict(slips).items():
        lines[line] = slip(lines[line])
    try:
        assert rows(saved("\n".join(lines), way)) == expected
    except TableError as error:
        assert re.match(r"f:\d+: ", str(error))


LOOK_ALIKES = [
    "## Complete\n\nWhen it ships.",
    "# Complete",
    "- [x] Ready to advance button is grey",
    "- [x] Ready to advance to the next level shows a dialog",
    "## Complete\n\n- [x] Ready to advance to checkout",
    "- [x] Operator actions complete within a second",
    "### Option B",
    "Plain words.",
]
own_text = st.lists(st.sampled_from(LOOK_ALIKES), min_size=1, max_size=4).map("\n\n".join)


@few
@given(own_text, savings)
def test_an_objective_keeps_all_of_its_text_and_only_our_box_counts(description, way):
    text = saved(objective.compose("Title", description, ticked=False), way)
    (marker,) = markers.find_advance(scan(text), "Objective Review")
    assert not marker.ticked
    assert saved(description, ("", way[1])) in markers.without_completion(text)
    assert markers.with_open_marker(text, "Objective Review") == text


def test_an_earlier_objective_given_again_has_one_marker():
    again = objective.compose("Title", objective.compose("Title", "Words.", ticked=True), ticked=False)
    assert again.count("Ready to advance") == 1


@few
@given(own_text, st.sampled_from(["-", "*", "1.", "   +"]), savings)
def test_every_item_of_a_checklist_stays_an_item(body, bullet, way):
    items = body.replace("- [x]", f"{bullet} [ ]").replace("# Complete", "# Completed")
    text = markers.with_open_marker(saved(f"# Release\n\n{items}\n", way), "Done")
    boxes = scan(text).boxes
    assert [markers.is_marker(box) for box in boxes] == [False] * body.count("[x]") + [True]


@pytest.mark.parametrize(
    "ending",
    [
        "# Complete\n\n- [x] Ready to advance to Implementation",
        "## Complete\n- [x] **Ready to advance to Execution** (looks fine)",
        "- [x] Ready to advance to Execution\n\nA note after it.",
    ],
)
def test_a_marker_counts_by_its_place_or_by_its_words(ending):
    (marker,) = markers.find_advance(
        scan(f"# Plan\n\n- [ ] Ready to advance button\n\n{ending}\n"), "Execution"
    )
    assert marker.ticked


def test_the_operators_own_section_is_no_pause_block():
    text = pause.append("# Playbook\n", Notice("M1", "A key.", ["Get it"]), "drive.")
    text += "\n### Operator actions that I took\n\n- [x] Asked\n\n## Operator actions for next week\n\nRotate it.\n"
    assert len(pause.headings(scan(text))) == 1
    assert len(pause.last_block(scan(text)).markers) == 1


def questions_with(answer, title):
    return (
        f"# Questions\n\n## Scope\n\n{title.format(1)}\n\n**Answer:**{answer}\n\n---\n\n## Output\n\nSome background.\n\n"
        f"{title.format(2)}\n\n**Answer:**{answer}\n\n# Complete\n\n- [ ] Ready to advance to Plan Review\n"
    )


titles = st.sampled_from(["### Q{}: Which?", "{}. **Which?**"])
openings = ["### Option B\n\nmine", "## Option B\nmine", "#### Why\nmine", "### Follow-up questions for later\nmine"]  # fmt: skip


@few
@given(st.sampled_from([*openings, "- [ ] Ready to advance button, mine", "> mine", "```\n# mine\nmine\n```"]), st.sampled_from([" ", "\n", "\n\n"]), titles, savings)  # fmt: skip
def test_an_answer_counts_however_it_opens(answer, gap, title, way):
    text = saved(questions_with(("\n" if "```" in answer else gap) + answer, title), way)
    assert ["mine" in found.text for found in questions.answers(scan(text))] == [True, True]
    assert questions.rounds(text) == 0


@few
@given(st.sampled_from(["", "\u00a0", "\n\n<!-- later -->", "\n\n### Details"]), titles, savings)
def test_the_next_section_is_no_answer(blank, title, way):
    first, second = questions.unanswered(scan(saved(questions_with(blank, title), way)))
    assert first[0] == 6
    assert "starts a new section" in first[1]
    assert second[1].endswith("Which?")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("- a\n" * 1_100_000, "300,000 lines"),
        ("|a" * 1_000_000 + "\n" + "|-" * 1_000_000, "200,000 pipe"),
        ("".join("  " * depth + "- a\n" for depth in range(30)), "20 lists"),
        (">" * 100_000, "40 quotes"),
    ],
    ids=["lines", "cells", "lists", "quotes"],
)
def test_a_document_past_a_limit_is_refused(text, limit):
    with pytest.raises(Problem, match=rf"f:\d+: the document passes the limit of .*{limit}"):
        scan(text, "f")


def test_blocks_are_limited_too(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_BLOCKS", 100)
    with pytest.raises(TableError, match=r"f:\d+: the document passes the limit of"):
        read_table("- b\n" * 200, "f")


def test_a_fence_below_a_deep_list_is_still_seen():
    text = (
        "".join("  " * depth + "- a\n" for depth in range(15))
        + "\n```\n- [x] Ready to advance to Done\n```\n"
    )
    assert not scan(text).boxes
