import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.rig import playbook
from vibe_racer.documents import markers, pause, questions
from vibe_racer.documents.pause import Notice
from vibe_racer.documents.scan import scan
from vibe_racer.documents.table import TableError, read_table, reconcile
from vibe_racer.text import escaped

MARKER = "Ready to advance to Execution"
STATUSES = ["pending", "in_progress", "done", "needs_operator"]
noise = st.lists(
    st.sampled_from(
        ["text ü", "", "- [x] item", "> - [ ] quoted", "```\n| a | b |\n```", "<!-- c -->", "  ", "# Title"]
    )
).map("\n".join)
savings = st.tuples(st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n"]), st.booleans())
hostile = st.lists(
    st.sampled_from(
        ["```", "~~~", "~~~~", "<!--", f"- [x] {markers.RESUME}", "## Operator actions", "\r", "x"]
    )
).map("\n".join)


def saved(text, way):
    bom, ending, final = way
    return bom + (text if final else text.rstrip("\n")).replace("\n", ending)


def is_ticked(text):
    return any(box.ticked for box in markers.find_advance(scan(text), "Execution"))


@pytest.mark.parametrize(
    "box",
    ["- [x]", "* [X]", "+ [ x]", "1. [x]", "    - [x ]", "\t- [x]", "-\u00a0[x]", "\ufeff- [x]", "- \\[x\\]"],
)
def test_a_tick_counts_however_it_is_typed(box):
    assert is_ticked(f"{box} {MARKER}\r\n")


@pytest.mark.parametrize(
    "text", ["```\n{}\n```", "~~~\n{}", "> {}", "<!--\n{}\n-->", "`{}`", "- a\n  ```\n  {}\n  ```"]
)
def test_a_picture_of_a_tick_does_not(text):
    assert not is_ticked(text.format(f"- [x] {MARKER}"))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("**Answer:** Yes", "Yes"),
        ("**Answer**:\n\nOn the next line", "On the next line"),
        ("**Answer:**\n\n---\n", ""),
        ("**Answer:** <!-- a\nb -->\n\n## Section", ""),
        ("**Answer:**\u00a0\n\n- [x] Ready to advance to Plan Review", ""),
    ],
)
def test_answers(answer, expected):
    for title in ("### Q{}: Which?", "{}. **Which?**"):
        text = f"{title.format(1)}\n\n{answer}\n\n{title.format(2)}\n\n**Answer:** Two\n"
        assert [found.text for found in questions.answers(scan(text))] == [expected, "Two"]


def test_a_table_as_people_write_it():
    text = "## 3. Execution status\n\n**Status** | Notes | `milestone`\n:--|--|--:\n`Done` | `a|b` | **m1**\nIn Progress | – | M2\nblocked | | M3\n"
    assert [(row.id, row.status) for row in read_table(text, "f").rows] == [
        ("m1", "done"),
        ("M2", "in_progress"),
        ("M3", "needs_operator"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (playbook(), "f:5: the Execution Status table has no rows"),
        (playbook("M1", "M1"), "f:8: two rows"),
        (playbook("M1").replace("agent", "me"), "f:7: unknown owner"),
        (playbook("M1:done") + "\n| M2 | Two | agent | pending |\n", "f:9: this row is cut off"),
        ("```\n" + playbook("M1"), "f:4: the only Execution Status heading does not count"),
        (playbook("M1").replace("Status |", "State |"), "f:3: expected a table"),
    ],
)
def test_an_unreadable_table_names_its_line(text, message):
    with pytest.raises(TableError, match=message):
        read_table(text, "f")


@given(noise, noise, savings, st.sampled_from(STATUSES))
def test_setting_a_status_changes_no_other_byte(before, after, way, status):
    text = saved(f"{before}\n\n{playbook('M1:done', 'M2')}\n# End\n{after}\n", way)
    table = read_table(text, "f")
    assert table.with_status(table.rows[1], status) == text.replace("| pending |", f"| {status} |")


@given(noise, noise, savings)
def test_ticking_changes_no_other_byte(before, after, way):
    text = saved(f"{before}\n\n* [ ] {MARKER}\n\n{after}\n", way)
    ticked = scan(text).with_ticks(markers.find_advance(scan(text), "Execution"), True)
    assert ticked == text.replace("* [ ]", "* [x]") and markers.untick_new(text, ticked) == text


@given(hostile, hostile, savings)
def test_a_pause_block_keeps_every_byte_and_nothing_in_it_can_resume(document, said, way):
    text = saved(f"# Playbook\n{document}\n", way)
    paused = pause.append(text, Notice("M1", said, ["Do it"], said=said, output=said), "drive.")
    block = pause.last_block(scan(paused))
    assert paused.startswith(text)
    assert [box.ticked for box in (*block.items, *block.markers)] == [False, False]


@given(hostile)
def test_an_agents_block_ends_with_one_open_marker(body):
    text = f"## Operator actions\n\n**Why paused:** Key.\n\n- [x] Get it\n{body}\n"
    block = pause.last_block(scan(pause.normalise(text, Notice("M1", "Key.", ["Do it"]), "drive.")))
    assert (
        len(block.markers) == 1
        and block.items
        and not any(box.ticked for box in (*block.items, *block.markers))
    )


@given(
    st.lists(
        st.tuples(st.sampled_from(["M1", "G1", "M2", "M9"]), st.sampled_from(STATUSES)),
        min_size=1,
        unique_by=lambda row: row[0],
    )
)
def test_only_a_sessions_own_row_survives_whatever_it_does(rows):
    before = read_table(playbook("M1", "G1", "M2"), "f")
    text, _ = reconcile(before, read_table(playbook(*map(":".join, rows)), "f"), "M1")
    after = {row.id: row.status for row in read_table(text, "f").rows}
    assert [name for name in after if name != "M9"] == ["M1", "G1", "M2"]
    assert after.pop("M1") == dict(rows).get("M1", "pending") and set(after.values()) == {"pending"}


def test_the_originals_playbooks_read_as_expected(samples):
    for name, expected in json.loads((samples / "playbooks/expected.json").read_text()).items():
        text = (samples / "playbooks" / name).read_text()
        if "error" in expected:
            with pytest.raises(TableError, match=f"f:{expected.get('line', '')}"):
                read_table(text, "f")
        else:
            assert [{"id": row.id, "status": row.status} for row in read_table(text, "f").rows] == expected[
                "rows"
            ]
    for task in json.loads((samples / "tasks/expected.json").read_text()):
        folder = samples / "tasks" / task["path"]
        if task["rows"]:
            rows = read_table((folder / "04_execute.md").read_text(), "f").rows
            assert [{"id": row.id, "status": row.status} for row in rows] == task["rows"]
        if task["marker_file"]:
            (marker,) = markers.find_advance(scan((folder / task["marker_file"]).read_text()), "")[-1:]
            assert marker.ticked == task["marker_ticked"]


@given(st.lists(st.sampled_from([*"`\\*_[]<>|! a", "``", "`a`", "[a](b)", "<b>", "`<b>`"])).map("".join))
def test_escaped_text_renders_as_text_and_code_alone(text):
    (line,) = MarkdownIt().parseInline(escaped(text))
    assert {token.type for token in line.children} <= {"text", "code_inline"}


def test_the_lead_is_the_first_paragraph_after_the_title():
    text = "# Objective\n\nSearch\n\n<!-- hint -->\n\n## Summary\n\nFind `a_b`\nfast.\n\n| a | b |\n"
    assert escaped(questions.lead(text, "Search")) == "Find `a_b` fast."
