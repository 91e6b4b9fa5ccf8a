"""Two people's edits of one document, put together line by line."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff


@dataclass(frozen=True)
class Merged:
    text: str
    had_clash: bool
    """Both changed the same lines, and the other's version of those is not in `text`."""


@dataclass(frozen=True)
class _Hunk:
    """Lines `start` to `stop` of the base become `lines`."""

    start: int
    stop: int
    lines: tuple[str, ...]

    def overlaps(self, other: _Hunk) -> bool:
        return self.start < other.stop and other.start < self.stop


def _lines(text: str) -> list[str]:
    """With one kind of line ending, so that saving the file another way changes no line."""
    plain = text.replace("\r\n", "\n").removeprefix("\ufeff")
    return plain.removesuffix("\n").split("\n") if plain else []


def _hunks(base: list[str], edited: list[str]) -> list[_Hunk]:
    hunks = []
    for kind, start, stop, first, last in SequenceMatcher(None, base, edited).get_opcodes():
        if kind == "equal":
            continue
        # Line for line as far as it goes, so that edits of neighbouring rows of a table do not clash.
        paired = min(stop - start, last - first)
        hunks += [_Hunk(start + n, start + n + 1, (edited[first + n],)) for n in range(paired)]
        hunks += [_Hunk(n, n + 1, ()) for n in range(start + paired, stop)]
        if first + paired < last:
            hunks.append(_Hunk(stop, stop, tuple(edited[first + paired : last])))
    return hunks


def merge(base: str, stands: str, other: str) -> Merged:
    """Both sets of edits to `base`. Where they changed the same lines, those of `stands` are taken."""
    if stands in (base, other):
        return Merged(other, had_clash=False)
    if other == base:
        return Merged(stands, had_clash=False)
    base_lines = _lines(base)
    standing = _hunks(base_lines, _lines(stands))
    by_line = {hunk.start: hunk for hunk in standing if hunk.stop > hunk.start}
    added = {line for hunk in standing for line in hunk.lines if line.strip()} - set(base_lines)
    taken = list(standing)
    had_clash = False
    for hunk in set(_hunks(base_lines, _lines(other))) - set(standing):
        # `other` may have been made from `stands`, and then repeats its new lines.
        lines = tuple(line for line in hunk.lines if line not in added)
        rival = by_line.get(hunk.start)
        if rival and rival.overlaps(hunk):
            had_clash = had_clash or bool(lines) or not hunk.lines
        else:
            taken.append(_Hunk(hunk.start, hunk.stop, lines))
    merged = []
    position = 0
    for hunk in sorted(taken, key=lambda hunk: (hunk.start, hunk.stop)):
        merged += [*base_lines[position : hunk.start], *hunk.lines]
        position = max(position, hunk.stop)
    newline = "\r\n" if "\r\n" in stands else "\n"
    mark = "\ufeff" if stands.startswith("\ufeff") else ""
    return Merged(mark + "".join(line + newline for line in merged + base_lines[position:]), had_clash)


def changed_lines(before: str, after: str) -> list[str]:
    """The lines that were taken out or put in."""
    old = _lines(before)
    hunks = _hunks(old, _lines(after))
    return [line for hunk in hunks for line in (*old[hunk.start : hunk.stop], *hunk.lines)]


def as_diff(name: str, before: str, after: str) -> str:
    return "\n".join(unified_diff(_lines(before), _lines(after), name, name, lineterm=""))


def says_something_new(before: str, after: str, *, but_for_rows: bool = False) -> bool:
    """A tick or a blank line does not. With `but_for_rows`, nor does a row of a table."""
    lines = changed_lines(*(re.sub(r"\[[xX ]*\]", "[ ]", text) for text in (before, after)))
    return any(line.strip() and not (but_for_rows and line.count("|") > 1) for line in lines)
