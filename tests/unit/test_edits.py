from hypothesis import given
from hypothesis import strategies as st

from vibe_racer.documents.edits import merge

BASE = [f"line {number}" for number in range(8)]
CHANGES = st.dictionaries(
    st.integers(0, len(BASE) - 1), st.sampled_from(["replace", "add", "delete"]), max_size=4
)


def edited(changes, author):
    lines = []
    for number, line in enumerate(BASE):
        own = f"{author} {number}"
        lines += {None: [line], "replace": [own], "add": [line, own], "delete": []}[changes.get(number)]
    return lines


def text(lines, newline="\n"):
    return "".join(line + newline for line in lines)


@given(CHANGES, CHANGES)
def test_the_standing_edits_all_stand_and_the_others_stay_or_clash(standing, other):
    ours = edited(standing, "operator")
    theirs = edited(other, "agent")
    merged = merge(text(BASE), text(ours), text(theirs))
    lines = merged.text.splitlines()
    assert [line for line in lines if "operator" in line] == [line for line in ours if "operator" in line]
    assert {line for line in lines if line in BASE} == set(BASE) & set(ours) & set(theirs)
    assert len(set(lines)) == len(lines)
    assert merged.had_clash or {line for line in theirs if "agent" in line} <= set(lines)


def test_neighbouring_rows_do_not_clash_and_the_standing_files_endings_stay():
    ours = "\ufeff" + text(edited({3: "replace"}, "operator"), "\r\n")
    merged = merge(text(BASE), ours, text(edited({4: "replace"}, "agent")))
    assert merged.text == ours.replace("line 4", "agent 4")
    assert not merged.had_clash
