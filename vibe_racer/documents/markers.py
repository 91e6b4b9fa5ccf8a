"""The checkboxes that move a task: "Ready to advance to …", and the one that ends a pause."""

from collections import Counter
from collections.abc import Collection

from vibe_racer.documents import completion
from vibe_racer.documents.completion import words
from vibe_racer.documents.scan import Box, Document, box_in, scan

RESUME = "Operator actions complete — resume execution"
_RESUME_OPENINGS = ("operator actions complete resum", "operator actions completed resum")


def advance_text(destination: str) -> str:
    return f"Ready to advance to {destination}"


def is_advance(box: Box) -> bool:
    return box.advances


def is_resume(box: Box) -> bool:
    label = words(box.text)
    return label == "operator actions complete" or label.startswith(_RESUME_OPENINGS)


def is_marker(box: Box) -> bool:
    return is_advance(box) or is_resume(box)


def find_advance(document: Document, destination: str, others: Collection[str] = ()) -> list[Box]:
    """This stop's markers. Their last words vary in real files, but never name one of `others`."""
    boxes = [box for box in document.boxes if is_advance(box)]
    exact = [box for box in boxes if words(box.text) == words(advance_text(destination))]
    taken = {words(advance_text(other)) for other in others}
    return exact or [box for box in boxes if words(box.text) not in taken]


def near_miss(document: Document, found: list[Box], label: str, start: int = 0) -> tuple[int, str] | None:
    """The line and the cause, where a marker is missing or a tick in it cannot count."""
    if found:
        last = found[-1]
        if mark := document.plain[last.line][slice(*last.span)].strip():
            return None if last.ticked else (last.line, f"[{mark}] is not a tick. Write [x].")
        if any(box.ticked for box in found):
            return last.line, "the marker stands twice, and only this last one counts."
        return None
    opening = " ".join(words(label).split()[:3])
    authors = {box.line for box in document.boxes}  # a checkbox that only reads like the marker
    for line in reversed(range(start, len(document.plain))):
        text = document.plain[line]
        if opening in words(text) and line not in authors:
            if line in document.inert and box_in(text.lstrip("> ").removeprefix("<!--"), line):
                return line, f"the marker does not count: {document.why_inert(line)}."
            if len(text) < len(label) + 20:
                return line, f"this is not a checkbox. Write: - [x] {label}"
    return max(len(document.plain) - 1, 0), f"the marker is missing. Add this line: - [x] {label}"


def untick_new(before: str, after: str) -> str:
    """`after` without the ticks that its markers gained."""
    old = Counter(words(box.text) for box in scan(before).boxes if box.ticked and is_marker(box))
    gained = []
    for box in scan(after).boxes:
        if box.ticked and is_marker(box):
            if old[words(box.text)]:
                old[words(box.text)] -= 1
            else:
                gained.append(box)
    return scan(after).with_ticks(gained, False)


def _completion_headings(document: Document) -> list[int]:
    """The `# Complete` above each of our markers, and one that ends the document with nothing under it."""
    above = [completion.heading_above(document.headings, box.line) for box in document.boxes if box.advances]
    for last in document.headings[-1:]:
        if last.level == 1 and not "".join(document.plain[last.line + 1 :]).strip():
            above.append(last)
    return [heading.line for heading in above if heading and completion.is_complete(heading)]


def without_completion(text: str) -> str:
    """Without its advance markers and their `# Complete` heading."""
    document = scan(text)
    lines = [box.line for box in document.boxes if is_advance(box)]
    lines += _completion_headings(document)
    if not lines:
        return text
    return document.with_lines(dict.fromkeys(lines, "")).rstrip("\r\n") + document.newline


def with_open_marker(text: str, destination: str) -> str:
    """With exactly one advance marker, unticked."""
    document = scan(text)
    boxes = [box for box in document.boxes if is_advance(box)]
    if len(boxes) == 1 and words(boxes[0].text) == words(advance_text(destination)):
        return document.with_ticks(boxes, False)
    return scan(without_completion(text)).appended(f"# Complete\n\n- [ ] {advance_text(destination)}")


def before_completion(text: str, block: str) -> str:
    """With `block` added above the `# Complete` heading, or at the end."""
    document = scan(text)
    lines = _completion_headings(document)
    if not (lines := lines or [box.line for box in document.boxes if is_advance(box)]):
        return document.appended(block)
    head = scan("".join(document.lines[: lines[-1]])).appended(block)
    return head + document.newline + "".join(document.lines[lines[-1] :])
