import pytest
from hypothesis import given
from hypothesis import strategies as st

from vibe_racer.git import conventions


@pytest.mark.parametrize(
    ("proposed", "earlier", "expected"),
    [
        ("add search", [], "Add search"),
        ("Add search.", ["fix a typo", "drop six", "Release 2"], "add search"),
        ("Add search", ["Fixed #1 -- A typo.", "Added docs."], "Add search."),
        ("README is clearer", ["fix a typo"], "README is clearer"),
        ("Add search", ["fix: a typo", "feat(ui)!: new menu"], "feat: add search"),
        ("Fix the crash on start", ["fix: A typo", "docs: Say more"], "fix: Fix the crash on start"),
        ("perf(db): index titles", ["fix: a typo"], "perf(db): index titles"),
        ("cli: Add search", ["fix: a typo"], "feat(cli): add search"),
        ("net/http: Add search", ["os: fix a typo"], "net/http: add search"),
    ],
)
def test_a_subject_follows_the_projects_own(proposed, earlier, expected):
    assert conventions.subject(proposed, earlier, must_be_typed=False, is_prose=False) == expected


def test_commitlint_is_followed_before_any_commit_does():
    assert conventions.subject("Say more", ["Start"], must_be_typed=True, is_prose=True) == "docs: say more"


@given(st.text("ab #-*\n", max_size=300))
def test_a_body_keeps_every_word_and_has_no_comment_line(text):
    body = conventions.body(text)
    assert body.split() == text.split()
    assert not any(line.startswith("#") for line in body.split("\n"))
