"""Addresses, and text that GitHub must not act on."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from vibe_racer.github import addresses, wording
from vibe_racer.github.addresses import Repository

PIECES = [
    "#",
    "12",
    "@",
    "team",
    "GH-",
    " ",
    "`",
    "\\",
    "&#64;",
    "*",
    "_",
    "<b>",
    "[",
    "](x)",
    ".",
    "\n",
    "!",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "https://github.com/a/b/issues/3"]), max_size=12).map("".join)
LINKED = re.compile(r"#\d|GH-\d|(?<![A-Za-z0-9@])@+\w|github\.com/a/b/issues/\d")


@given(TEXTS)
def test_a_subject_links_nothing(text):
    assert not LINKED.search(wording.plain(text))


@given(TEXTS)
def test_a_description_links_nothing_and_holds_no_markup(text):
    (inline,) = MarkdownIt().parseInline(wording.markdown(text))
    assert {token.type for token in inline.children} <= {"text", "code_inline"}
    assert not any(LINKED.search(token.content) for token in inline.children if token.type == "text")


def test_ordinary_words_stay():
    assert wording.plain("Mail a@b.example from C# code") == "Mail a@b.example from C# code"
    assert wording.markdown("Use `a | b`, as in #4.") == "Use `a | b`, as in `#4`."


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/team/my.app",
        "https://login:word@GitHub.com/team/my.app.git/",
        "git@github.com:team/my.app.git",
        "ssh://git@github.com:22/team/my.app.git",
    ],
)
def test_each_spelling_of_a_remote_names_its_repository(url):
    assert addresses.repository_at(url) == Repository("github.com", "team", "my.app")


@pytest.mark.parametrize(
    "url", ["/srv/team/app.git", "../team/app", "file:///team/app", "https://a.example/b/.."]
)
def test_a_path_is_no_repository(url):
    assert addresses.repository_at(url) is None
