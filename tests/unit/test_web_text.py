"""What the page makes of documents and patches."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from vibe_racer.documents.masking import masked_patch
from vibe_racer.errors import Problem
from vibe_racer.flows.server import web_address
from vibe_racer.web import colours, inert, lexing, markdown, patches, revisions

TAGS = (
    "p h3 h4 h5 h6 ul ol li em strong s code pre a span blockquote hr br div table thead tbody tr th td input"
)
ATTRIBUTES = "data-line class href title target rel start type disabled checked tabindex"
PIECES = [
    *[
        "<script>",
        "</script>",
        "<img src=x onerror=y>",
        "<!--",
        "-->",
        "&#60;",
        "&#xFDD0;",
        "\ufdd00\ufdd1",
        '"',
        "'",
        "`",
        "```",
        "~~",
        "*",
        "\\",
    ],
    *[
        "[a](",
        "![a](",
        "javascript:x",
        "data:text/html,x",
        "https://example.com/",
        "//example.com",
        ")",
        "<",
        ">",
        "[a]: ",
        "[ ] ",
    ],
    *["\n", "\n\n", " ", "- ", "# ", "> ", "1. ", "    ", "| a | b |\n|:-:|--:|\n", "|", "word"],
]
KEY_LINES = [
    "-----BEGIN " + "RSA PRIVATE KEY-----",
    "MIIEowIBAAKCAQEA7" * 3,
    "c2VjcmV0+/==",
    "-----END RSA PRIVATE KEY-----",
]


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.text = ""
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def rendered(text, before=None):
    lines = inert.shown_lines(text.split("\n"))
    marks = revisions.marks(before.split("\n"), lines) if before else {}
    return markdown.render(lines, {}, marks)


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_document_makes_an_element_that_can_act(text):
    for tag, attributes in Elements(rendered(text)).found:
        assert tag in TAGS.split()
        assert set(attributes) <= set(ATTRIBUTES.split())
        assert attributes.get("href", "https://").startswith("https://")
        assert tag != "input" or "disabled" in attributes


def test_html_images_and_definitions_are_shown_as_text():
    text = Elements(
        rendered("<b>bold</b> ![plan](https://example.com/a.png)\n\n[x]: hidden\n\n<!-- aside -->")
    ).text
    assert "<b>bold</b>" in text
    assert "plan (https://example.com/a.png)" in text
    assert "[x]: hidden" in text
    assert "<!-- aside -->" in text


@pytest.mark.parametrize(
    "source",
    [
        "| a | b |\n|-|-|\n| x | takes `str | None` now, and UNSEEN |",
        "> | a |\n> |-|\n> | x | y | UNSEEN",
        '[a](https://example.com "UNSEEN")',
        "[a](https://example.com/UNSEEN)",
        "[](<UNSEEN words>)",
        '![a](b.png "UNSEEN")',
        '[x]: https://example.com "UNSEEN"',
        "```python UNSEEN\nx\n```",
        "<!-- UNSEEN -->",
    ],
)
def test_no_word_of_the_source_is_invisible(source):
    assert "UNSEEN" in Elements(rendered(source)).text


@given(st.lists(st.sampled_from([*PIECES, "(", "]", ' "']), max_size=25).map("".join))
def test_every_word_is_shown_whatever_is_around_it(text):
    assert Elements(rendered(text)).text.count("word") >= text.count("word")


def test_characters_without_width_are_named_even_as_entities():
    assert Elements(rendered("a&#x202E;b\U000e0041")).text.strip() == "a⟨U+202E⟩b⟨U+E0041⟩"


@pytest.mark.parametrize(
    ("first", "is_coloured"), [('    """', False), ('    Its end."""', False), ('    """All of it."""', True)]
)
def test_a_hunk_that_may_begin_in_a_string_stays_plain(first, is_coloured):
    html = lexing.colour("a.py", [("hunk", "@@ -9,1 +9,2 @@"), ("same", first), ("add", "    return x")])
    assert html[2] == ('    <span class="k">return</span> x' if is_coloured else "    return x")


def test_a_message_has_its_code_marked_and_the_rest_escaped():
    html = markdown.with_code("Run `a <b>`, <i> and t.py::<x>")
    assert html == "Run <code>a &lt;b&gt;</code>, &lt;i&gt; and <samp>t.py::<wbr>&lt;x&gt;</samp>"


def test_each_place_has_its_line_in_the_file():
    html = rendered("# Title\n\nOne\ntwo\n\n- a\n- b\n\n| h |\n|---|\n| c |\n\n```\nx\n```")
    places = [(tag, int(found["data-line"])) for tag, found in Elements(html).found if "data-line" in found]
    assert places == [("h3", 1), ("p", 3), ("p", 6), ("p", 7), ("tr", 9), ("tr", 11), ("pre", 13)]


@pytest.mark.parametrize(
    "shape", ["{}", "`{}`", "```\n{}\n```", '[a](https://example.com "{}")', "&#xFDD0;0&#xFDD1; {}"]
)
def test_a_field_stands_once_wherever_its_line_falls(shape):
    html = markdown.render(
        shape.format(markdown.slot(0)).split("\n"), {0: Markup("<textarea></textarea>")}, {}
    )
    assert [tag for tag, _ in Elements(html).found].count("textarea") == 1


def test_a_revision_is_marked_by_paragraph_and_by_word():
    before = "Same.\n\nThe gap is shown in seconds.\n\n- [ ] Tick\n\nGone for good.\n\nEnd."
    html = rendered("Same.\n\nThe gap is shown in laps.\n\n- [x] Tick\n\nEnd.\n\nQuite new.", before)
    styles = {
        found["data-line"]: found.get("class") for _, found in Elements(html).found if "data-line" in found
    }
    assert styles == {"1": None, "3": "changed", "5": None, "7": None, "9": "added"}
    assert "<del>seconds. </del><ins>laps. </ins>" in html
    assert "<del>Gone for good.</del>" in html


def test_the_earlier_version_stays_text_too():
    assert "<script" not in rendered("Say hello to all", "Say <script> to all\n\n<script>x</script>")


def test_lines_are_numbered_on_both_sides_whatever_they_look_like():
    header = "diff --git a/a b/a\nold mode 100644\nnew mode 100755\n--- a/a\n+++ b/a\n"
    lines = patches.parse(
        header + "@@ -7,3 +9,3 @@ def f\n same\n--- x\n+++ y\r\n \x0cend\n\\ No newline at end of file\n"
    )
    assert [tuple(line) for line in lines if line.kind not in ("note", "hunk")] == [
        ("same", "same", 7, 9),
        ("del", "-- x", 8, None),
        ("add", "++ y", None, 10),
        ("same", "⟨U+000C⟩end", 9, 11),
    ]
    assert [line.text for line in lines if line.kind == "note"][:2] == ["old mode 100644", "new mode 100755"]


def test_text_that_would_be_drawn_backwards_is_named():
    assert patches.parse("@@ -0,0 +1 @@\n+a\u202eb\n")[1].text == "a⟨U+202E⟩b"


@pytest.mark.parametrize("sign", "+- ")
def test_a_private_key_is_masked_and_the_lines_keep_their_numbers(sign):
    patch = masked_patch("".join(f"{sign}{line}\n" for line in [*KEY_LINES, "after"]))
    assert patch.split("\n")[:3] == [f"{sign}[masked]"] * 3
    assert patch.split("\n")[4] == f"{sign}after"


@given(
    st.lists(
        st.tuples(st.sampled_from("+- "), st.text("ab \t\"'#<&\\(\ufeff\r\x85\u2028", max_size=12)),
        max_size=8,
    )
)
def test_colours_change_no_character_of_any_line(rows):
    lines = patches.parse("@@ -1 +1 @@\n" + "".join(f"{sign}{text}\n" for sign, text in rows))
    coloured = lexing.colour("a.py", [(line.kind, line.text) for line in lines])
    assert [Elements(f"<i>{html}</i>").text for html in coloured] == [line.text for line in lines]


def test_colours_come_from_a_process_that_is_ended_if_it_is_slow(monkeypatch):
    quick, slow = colours.shown([(name, "@@ -0,0 +1 @@\n+import os\n") for name in ("quick.py", "slow.py")])
    assert re.match('<span class="k">import</span>', colours.colour([quick.key])[quick.key][1])
    monkeypatch.setattr(colours, "_PATIENCE_SECONDS", 0.001)
    assert colours.colour([slow.key, "unknown"]) == {}
    assert slow.coloured == []


@pytest.mark.parametrize(
    ("given_url", "origin"),
    [
        ("https://Laptop.example.net:443/", "https://laptop.example.net"),
        ("http://localhost:9000", "http://localhost:9000"),
        ("", ""),
    ],
)
def test_a_tunnel_is_read_as_a_browser_writes_it(monkeypatch, given_url, origin):
    monkeypatch.setenv(web_address.TUNNEL_VARIABLE, given_url)
    assert web_address.named_tunnel() == origin


@pytest.mark.parametrize(
    "given_url", ["laptop", "https://*.example.net", "https://example.net/wall", "ftp://a"]
)
def test_a_tunnel_that_is_no_origin_is_refused(monkeypatch, given_url):
    monkeypatch.setenv(web_address.TUNNEL_VARIABLE, given_url)
    with pytest.raises(Problem, match="VIBE_RACER_PAGE_URL must be"):
        web_address.named_tunnel()
