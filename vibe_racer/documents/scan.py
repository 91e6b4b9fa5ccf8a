"""A document's lines, and which of them count: fenced, quoted and commented text is inert."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from vibe_racer.documents import blocks, completion
from vibe_racer.documents.completion import Heading as Heading

# Each maps to one space, so that a column in `plain` is the same column in `lines`.
_SPACES = re.compile("[\ufeff\u00a0\u202f\u2007\u200b\u3000]")
_BOX = re.compile(
    r"[ \t]*+(?:(?:[-*+•–—]|\d{1,9}[.)])[ \t]*+){0,3}\\?\[(?P<mark>[ xX✓✔vV*/~?+-]{0,3}?)\\?\](?![(\[:])"
)


@dataclass(frozen=True)
class Box:
    line: int
    ticked: bool
    text: str
    span: tuple[int, int]
    advances: bool = False
    """Whether it is our "Ready to advance" marker."""


def box_in(text: str, line: int) -> Box | None:
    """The box on a line that is seen alone, where only its words can make it a marker."""
    if not (match := _BOX.match(text)):
        return None
    ticked = match["mark"].strip() in ("x", "X", "✓", "✔")
    label = text[match.end() :].strip()
    return Box(line, ticked, label, match.span("mark"), completion.has_our_words(label))


class Document:
    """Line numbers start at 0 here, and at 1 in messages."""

    def __init__(self, text: str) -> None:
        blocks.require_size(text)
        self.text = text
        self.lines: list[str] = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
        self.plain = [line.rstrip("\r\n") for line in self.lines]
        if _SPACES.search(text):
            self.plain = [_SPACES.sub(" ", line) for line in self.plain]
        ending = re.search(r"\r\n|\r|\n", text)
        self.newline = ending[0] if ending else "\n"
        self.headings: list[Heading] = []
        self.tables: list[range] = []
        self.inert: dict[int, tuple[str, int]] = {}
        """For each line that does not count: what it is inside, and the line where that begins."""
        self.closer = ""
        """What would end a fence or comment that is still open at the end of the file."""
        self._read_blocks()

    def _read_blocks(self) -> None:
        tokens = blocks.parse(self.plain)
        for index, token in enumerate(tokens):
            if not token.map or token.map[0] in self.inert:
                continue
            span = range(token.map[0], min(token.map[1], len(self.plain)))
            if token.type == "heading_open":
                self.headings.append(Heading(span.start, int(token.tag[1]), tokens[index + 1].content))
            elif token.type == "table_open":
                self.tables.append(span)
            elif token.type == "blockquote_open":
                self._hide([n for n in span if ">" in self.plain[n]], "quote", "")
            elif token.type == "fence":
                closed = token.content.count("\n") < len(span) - 1
                self._hide(span, "code fence", "" if closed or token.level else token.markup)
            elif token.type == "html_block" and token.content.lstrip().startswith("<!--"):
                self._hide(span, "comment", "" if "-->" in token.content or token.level else "-->")

    def _hide(self, lines: list[int] | range, inside: str, closer: str) -> None:
        if closer:
            inside = f"{inside} that is never closed"
            self.closer = closer
        self.inert.update(dict.fromkeys(lines, (inside, lines[0])))

    @cached_property
    def boxes(self) -> list[Box]:
        found = (box_in(text, n) for n, text in enumerate(self.plain) if "[" in text and n not in self.inert)
        boxes = [box for box in found if box]
        ours = completion.marker_lines({box.line: box.text for box in boxes}, self.headings)
        return [replace(box, advances=box.line in ours) for box in boxes]

    def section(self, heading: Heading) -> range:
        """The lines under a heading, up to the next one of its level or above."""
        first = bisect_right(self.headings, heading.line, key=lambda other: other.line)
        later = (self.headings[index] for index in range(first, len(self.headings)))
        ends = (other.line for other in later if other.level <= heading.level)
        return range(heading.line + 1, next(ends, len(self.lines)))

    def why_inert(self, line: int) -> str:
        inside, start = self.inert[line]
        return f"it is inside a {inside}, which begins at line {start + 1}"

    def with_lines(self, changes: dict[int, str]) -> str:
        return "".join(changes.get(n, line) for n, line in enumerate(self.lines))

    def with_ticks(self, boxes: list[Box], ticked: bool) -> str:
        mark = "x" if ticked else " "
        return self.with_lines(
            {
                box.line: self.lines[box.line][: box.span[0]] + mark + self.lines[box.line][box.span[1] :]
                for box in boxes
                if box.ticked != ticked
            }
        )

    def in_own_endings(self, block: str) -> str:
        return re.sub(r"\r\n|\r|\n", self.newline, block)

    def appended(self, block: str) -> str:
        """With `block` at the end, where it counts even if the document left a fence open."""
        lead = "" if not self.text or self.text.endswith(("\n", "\r")) else "\n"
        if self.closer:
            lead += self.closer + "\n"
        if self.closer or (self.plain and self.plain[-1].strip()):
            lead += "\n"
        return self.text + self.in_own_endings(lead + block.strip("\n") + "\n")


_read = lru_cache(maxsize=8)(Document)


def scan(text: str, source: object = blocks.UNNAMED) -> Document:
    """`source` names the text if it is refused as too large."""
    try:
        return _read(text)
    except blocks.TooLarge as error:
        raise blocks.TooLarge(source, error.line, error.limit) from None
