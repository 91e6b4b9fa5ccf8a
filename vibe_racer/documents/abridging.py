"""A long README, as its beginning and its headings. Few tasks need the rest, and a session can read it."""

import re

_WHOLE = 12_000
_BEGINNING = 6_000
_MAX_HEADINGS = 80
_UNDERLINE = re.compile(r"([=~^-])\1{2,}\s*")


def _headings(lines: list[str], start: int) -> list[str]:
    """Of Markdown or reStructuredText, each with its line number."""
    found = []
    is_in_code = False
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        is_in_code ^= line.startswith("```")
        is_heading = re.match(r"#{1,6} ", line) or (line[:1].isalnum() and _UNDERLINE.fullmatch(following))
        if is_heading and not is_in_code and number > start:
            found.append(f"{number}: {line[:100]}")
    return found


def abridged(text: str) -> str:
    if len(text) <= _WHOLE:
        return text
    lines = text.split("\n")
    shown = text.count("\n", 0, _BEGINNING)
    notice = (
        f"[Those are the first {shown} of {len(lines)} lines. Read in the file what you need of the rest:]"
    )
    return "\n".join([*lines[:shown], "", notice, *_headings(lines, shown)[:_MAX_HEADINGS]])
