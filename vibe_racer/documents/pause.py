"""The block that tells the operator why a task paused, and takes their tick."""

import re
from dataclasses import dataclass, field, replace

from vibe_racer.documents import markers
from vibe_racer.documents.scan import Box, Document, Heading, scan
from vibe_racer.text import one_line, quoted

WHY = "**Why paused:**"
VERIFY = "**Agent will verify on resume:**"
_TITLE = re.compile(r"\W*operator actions\W*(?P<number>pause \d)?", re.I)
_CLOSING = "When every box above is ticked"


@dataclass(frozen=True)
class Notice:
    """What the operator is told at a pause."""

    row: str
    why: str
    items: list[str] = field(default_factory=list)
    stall: str = ""
    said: str = ""
    output: str = ""
    notes: list[str] = field(default_factory=list)
    verify: str = ""


@dataclass(frozen=True)
class Block:
    lines: range
    items: list[Box]
    markers: list[Box]


def headings(document: Document) -> list[Heading]:
    """Those of pause blocks. A section that only has a similar title is its author's."""
    boxes = {box.line: box for box in document.boxes}
    found: list[Heading] = []
    block = range(0)
    for heading in document.headings:
        if not (title := _TITLE.match(heading.text)):
            continue
        section = document.section(heading)
        own_boxes = [boxes[line] for line in section if line in boxes]
        has_reason = any(document.plain[n].lstrip().startswith(WHY) for n in section)
        if heading.line in block:
            is_block = has_reason or bool(title["number"])
        else:
            is_block = has_reason or bool(title["number"] or own_boxes) or title.end() == len(heading.text)
        if is_block:
            found.append(heading)
            block = section
    return found


def last_block(document: Document) -> Block | None:
    if not (found := headings(document)):
        return None
    lines = range(found[-1].line, document.section(found[-1]).stop)
    boxes = [box for box in document.boxes if box.line in lines]
    items = [box for box in boxes if not markers.is_marker(box)]
    return Block(lines, items, [box for box in boxes if markers.is_resume(box)])


def _evidence(notice: Notice) -> list[str]:
    parts = [f"**What kind of stall:** {notice.stall}"] if notice.stall else []
    if notice.said.strip():
        parts.append(f"**What the agent said:**\n\n{quoted(notice.said[-20_000:])}")
    if notice.output.strip():
        parts.append(f"**Output:**\n\n{quoted(notice.output)}")
    return parts + [one_line(note, 2000) for note in notice.notes]


def _framed(document: Document, notice: Notice, body: list[str], closing: str) -> str:
    numbers = [int(m[1]) for h in headings(document) if (m := re.search(r"pause (\d{1,6})", h.text, re.I))]
    title = f"## Operator actions — pause {max(numbers, default=0) + 1} ({one_line(notice.row)})"
    return document.appended("\n\n".join([title, *body, f"- [ ] {markers.RESUME}", f"{_CLOSING}, {closing}"]))


def append(text: str, notice: Notice, closing: str) -> str:
    body = [f"{WHY} {one_line(notice.why, 2000)}", *_evidence(notice)]
    if notice.items:
        body.append("\n".join(f"- [ ] {one_line(item, 2000)}" for item in notice.items))
    if notice.verify:
        body.append(f"{VERIFY} {one_line(notice.verify, 2000)}")
    return _framed(scan(text), notice, body, closing)


def stated_reason(text: str) -> str:
    """The `Why paused` line of the last block."""
    document = scan(text)
    block = last_block(document)
    lines = [document.plain[n].strip() for n in block.lines if n not in document.inert] if block else []
    return next((one_line(line.removeprefix(WHY)) for line in lines if line.startswith(WHY)), "")


def normalise(text: str, notice: Notice, closing: str) -> str:
    """Take over the last block, which an agent wrote: our heading and ending, and no ticks."""
    document = scan(text)
    block = last_block(document)
    assert block is not None
    rest = document.with_lines(dict.fromkeys(block.lines, ""))
    lines = scan(document.with_ticks(block.items, False)).plain
    skipped = {box.line for box in document.boxes if markers.is_marker(box)}
    kept = [n for n in block.lines[1:] if n not in skipped and not lines[n].startswith(_CLOSING)]
    if not (block.items and stated_reason(text)) or document.closer:
        written = "\n".join(lines[n] for n in kept).strip()
        items = [box.text for box in block.items] or notice.items
        return append(rest, replace(notice, items=items, said=f"{written}\n\n{notice.said}".strip()), closing)
    opening = "\n".join(lines[n] for n in kept if n < block.items[0].line).strip()
    checklist = "\n".join(lines[n] for n in kept if n >= block.items[0].line).strip("\n")
    body = [opening, *_evidence(notice), checklist]
    if VERIFY not in opening + checklist:
        body.append(f"{VERIFY} {notice.verify}")
    return _framed(scan(rest), notice, body, closing)
