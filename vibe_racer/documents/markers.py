"""The checkboxes that move a task: "Ready to advance to …", and the one that ends a pause."""

import re
from collections.abc import Collection

from vibe_racer.documents.scan import Box, Document, box_in, scan

RESUME = "Operator actions complete — resume execution"
_ADVANCE = "ready to advance"


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text[:200].lower()))


def advance_text(destination: str) -> str:
    return f"Ready to advance to {destination}"


def is_advance(box: Box) -> bool:
    return _words(box.text).startswith(_ADVANCE)


def is_resume(box: Box) -> bool:
    return _words(box.text).startswith("operator actions complete")


def is_marker(box: Box) -> bool:
    return is_advance(box) or is_resume(box)


def find_advance(document: Document, destination: str, others: Collection[str] = ()) -> list[Box]:
    """This stop's markers. Their last words vary in real files, but never name one of `others`."""
    boxes = [box for box in document.boxes if is_advance(box)]
    exact = [box for box in boxes if _words(box.text) == _words(advance_text(destination))]
    taken = {_words(advance_text(other)) for other in others}
    return exact or [box for box in boxes if _words(box.text) not in taken]


def near_miss(document: Document, found: list[Box], label: str, start: int = 0) -> tuple[int, str] | None:
    """The line and the cause, where a marker is missing or a tick in it cannot count."""
    if found:
        last = found[-1]
        if mark := document.plain[last.line][slice(*last.span)].strip():
            return None if last.ticked else (last.line, f"[{mark}] is not a tick. Write [x].")
        if any(box.ticked for box in found):
            return last.line, "the marker stands twice, and only this last one counts."
        return None
    opening = " ".join(_words(label).split()[:3])
    for line in reversed(range(start, len(document.plain))):
        text = document.plain[line]
        if opening in _words(text):
            if line in document.inert and box_in(text.lstrip("> ").removeprefix("<!--"), line):
                return line, f"the marker does not count: {document.why_inert(line)}."
            if len(text) < len(label) + 20:
                return line, f"this is not a checkbox. Write: - [x] {label}"
    return max(len(document.plain) - 1, 0), f"the marker is missing. Add this line: - [x] {label}"


def untick_new(before: str, after: str) -> str:
    """`after` without the ticks that its markers gained."""
    old = [_words(box.text) for box in scan(before).boxes if box.ticked and is_marker(box)]
    gained = []
    for box in scan(after).boxes:
        if box.ticked and is_marker(box):
            if _words(box.text) in old:
                old.remove(_words(box.text))
            else:
                gained.append(box)
    return scan(after).with_ticks(gained, False)


def without_completion(text: str) -> str:
    """Without its advance markers and their `# Complete` heading."""
    document = scan(text)
    lines = [box.line for box in document.boxes if is_advance(box)]
    lines += [heading.line for heading in document.headings if _words(heading.text) == "complete"]
    if not lines:
        return text
    return document.with_lines(dict.fromkeys(lines, "")).rstrip("\r\n") + document.newline


def with_open_marker(text: str, destination: str) -> str:
    """With exactly one advance marker, unticked."""
    document = scan(text)
    boxes = [box for box in document.boxes if is_advance(box)]
    if len(boxes) == 1 and _words(boxes[0].text) == _words(advance_text(destination)):
        return document.with_ticks(boxes, False)
    return scan(without_completion(text)).appended(f"# Complete\n\n- [ ] {advance_text(destination)}")


def before_completion(text: str, block: str) -> str:
    """With `block` added above the `# Complete` heading, or at the end."""
    document = scan(text)
    lines = [h.line for h in document.headings if _words(h.text) == "complete"]
    if not (lines := lines or [box.line for box in document.boxes if is_advance(box)]):
        return document.appended(block)
    head = scan("".join(document.lines[: lines[-1]])).appended(block)
    return head + document.newline + "".join(document.lines[lines[-1] :])
