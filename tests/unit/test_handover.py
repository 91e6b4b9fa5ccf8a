"""Reading handovers and QA's verdict as models write them, and keeping what is passed on within its size."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vibe_racer.documents import handover, qa_verdict
from vibe_racer.tasks import passing_on, state_file, undone
from vibe_racer.yaml_files import Rewriter

START = "stage: need_objective\ntitle: Sample\n"


def undone_in(message):
    return handover.left_undone(handover.read(message))


@pytest.mark.parametrize(
    "ending",
    [
        "## Handover\nFiles:\n- a.py: the parser\nUndone:\n- the export\n- the import",
        "**Handover**\n\n- **Files:** a.py: the parser\n- **Left undone**:\n  * the export\n  * the import\n",
        "### Handover\n\n#### Files\n\na.py: the parser\n\n#### Not done\n\n1. the export\n2. the import",
        "```\n## Handover\nFiles: a.py: the\n  parser\nUndone: the export\nUndone: the import\n```",
    ],
)
def test_a_handover_is_read_in_any_layout_and_taken_out_of_the_message(ending):
    said = handover.read(f"It parses.\n\n{ending}")
    assert said.entries == {"files": ["a.py: the parser"], "undone": ["the export", "the import"]}
    assert said.rest == "It parses."


def test_what_follows_the_handover_stays_in_the_message():
    said = handover.read("Plan.\n\n## Handover\nLearnt: tabs\nHUMAN_APPROVAL: REQUIRED")
    assert said.rest.endswith("HUMAN_APPROVAL: REQUIRED")


@pytest.mark.parametrize(
    "message",
    [
        "Parsing works. The export is NOT implemented.",
        "Parsing works. The export is **not** yet implemented.",
        "Parsing works.\n\n- I didn't get to the export",
        "Parsing works. I did not implement the export, since it needs a key.",
        "The export still needs to be written.",
        "The export is NOT implemented.\n\n## Handover\nUndone: nothing",
        "## Handover\nDeparted: the export is not implemented\nUndone: nothing",
        "## Handover\nUndone: nothing but the export",
        "## Handover\nUndone: No export yet",
        "## Handover\nUndone: none of the export's options",
        "Left undone: the export",
    ],
)
def test_an_admission_is_found_however_it_is_put(message):
    (admission,) = undone_in(message)
    assert "export" in admission
    assert "Parsing" not in admission


@pytest.mark.parametrize(
    "message",
    [
        "Finished. Nothing is left undone.",
        "Left undone: none.",
        "Negative times were not implemented before this change. Now they are.",
        "It raises `NotImplementedError` for other formats, and returns NotImplemented from `__eq__`.",
        "The test failed at first:\n```\nerror: not implemented\n```\nNow it passes.",
        "## Handover\n**Undone:** Nothing in this milestone.",
        "## Handover\nUndone:\n- nothing (the docs are M2's)",
        "I did not fix QA's finding, as told.\n\n## Handover\nUndone: nothing",
    ],
)
def test_finished_work_is_not_taken_for_undone(message):
    assert undone_in(message) == []


def test_only_a_line_that_begins_with_an_id_and_says_so_settles_it():
    lines = ["U1: added", "**U2**, U3 - not needed", "U4: still missing", "U5 is not finished", "unlike U6"]
    assert handover.settlements(lines) == {"U1": "added", "U2": "not needed", "U3": "not needed"}


@pytest.mark.parametrize(
    "piece", ["*", "`", "U1 ", "not ", "\n", "- ", "Undone:\n", "a\n", "nothing left ", " "]
)
def test_a_huge_message_is_read_quickly(piece):
    started = time.process_time()
    said = handover.read("Settled: " + piece * 300_000)
    handover.left_undone(said)
    handover.settlements(said.of("settled"))
    assert time.process_time() - started < 2


WORDS = st.text("ab :#-'\n", max_size=6).flatmap(lambda word: st.sampled_from([word, word * 400]))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(list(passing_on.ROOM)), st.lists(WORDS, max_size=8)), max_size=12))
def test_what_is_passed_on_stays_within_its_size_and_is_read_back(laps):
    state = state_file.parse(START, "f")
    for number, (kind, texts) in enumerate(laps):
        state = passing_on.noted(state, kind, f"M{number}", texts)
        state = passing_on.left_undone(state, f"M{number}", texts)
    for kind, entries in state.handover.notes.items():
        assert sum(map(len, entries)) <= passing_on.ROOM[kind]
    assert len(state.handover.undone) <= passing_on.MAX_UNDONE
    assert state_file.parse(state_file.render(Rewriter(START), state), "f") == state


def test_undone_work_past_the_limit_still_blocks():
    state = passing_on.left_undone(state_file.parse(START, "f"), "M1", [f"part {n}" for n in range(50)])
    named = [item.id for item in state.handover.undone if item.what.startswith("part")]
    state = passing_on.settled(state, "QA", dict.fromkeys(named, "seen"))
    (rest,) = undone.still_open(state)
    assert "More was left undone" in rest.what


@pytest.mark.parametrize(
    ("report", "objects"),
    [
        ("# QA\n\n**Verdict: do not merge.** It crashes.", True),
        ("# QA\n\nI would NOT merge this.", True),
        ("# QA\n\nI wouldn't merge it yet.", True),
        ("# QA\n\n## Verdict\n\nNot ready to merge: it crashes.\n\n## What works", True),
        ("# QA\n\n## Verdict: do not merge\n\nIt crashes.", True),
        ("# QA\n\nThis should not be merged.", True),
        ("# QA\n\n**Verdict: merge.** Cells that are not merged keep their width.", False),
        ("# QA\n\nI would merge this. No defect was found.\n\n## Risks\n\nDo not merge on a Friday.", False),
        ("# QA\n\nIt works.", False),
    ],
)
def test_the_verdict_of_a_qa_report(report, objects):
    assert qa_verdict.objects(qa_verdict.summary(report)) == objects


def test_the_summary_of_a_report_has_no_bold_and_keeps_other_asterisks():
    report = "# QA\n\n**Verdict: merge.** It passes **kwargs on.\n"
    assert qa_verdict.summary(report) == "Verdict: merge. It passes **kwargs on."
    assert qa_verdict.summary("# QA\n\n## Verdict\n\n**Merge.** It works.\n") == "Merge. It works."
