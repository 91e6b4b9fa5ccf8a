"""A long README, as its beginning and its headings. Few tasks need the rest, and a session can read it."""

import re

from markdown_it import MarkdownIt

_WHOLE = 12_000
_BEGINNING = 3_000
_MAX_SCANNED = 500_000
_MAX_HEADINGS = 80
_UNDERLINED = re.compile(r"^\w.*\n([=~^-])\1{2,}\s*$", re.M)


def _heading_lines(text: str, *, is_markdown: bool) -> list[int]:
    """Counted from 0. Any other text is taken for reStructuredText."""
    if not is_markdown:
        return [text.count("\n", 0, found.start()) for found in list(_UNDERLINED.finditer(text))[:500]]
    tokens = MarkdownIt().disable("inline").parse(text)
    return [token.map[0] for token in tokens if token.type == "heading_open" and token.map]


def abridged(text: str, *, is_markdown: bool) -> str:
    if len(text) <= _WHOLE:
        return text
    lines = text.splitlines()
    shown = text.count("\n", 0, _BEGINNING)
    later = [line for line in _heading_lines(text[:_MAX_SCANNED], is_markdown=is_markdown) if line >= shown]
    notice = (
        f"[Those are the first {shown} of {len(lines)} lines. Read in the file what you need of the rest:]"
    )
    index = [f"{line + 1}: {lines[line][:100]}" for line in later[:_MAX_HEADINGS]]
    return "\n".join([*lines[:shown], "", notice, *index])
