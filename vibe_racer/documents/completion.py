"""Which of a document's checkboxes are our "Ready to advance" marker, and which only read like it.

We put the marker under a last heading, `# Complete`. People delete that heading, and models vary the
marker's last words, so either the place or the exact words will do. Anything else is the author's text.
"""

import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

_OPENING = re.compile(r"[\W_]*ready\W+to\W+advance(?:\W+to\b|[*_`]*\s*(?:$|[^\w\s'’*`-]|- ))", re.I)
_OUR_WORDS = re.compile(
    r"ready to advance(?: to (?:the )?(?:(?:objective|product|design|plan|qa)(?: review| questions)?"
    r"|execution|cleanup|decision|done))?"
)


class Heading(NamedTuple):
    line: int
    level: int
    text: str


def words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text[:200].lower()))


def is_complete(heading: Heading) -> bool:
    return len(heading.text) < 30 and words(heading.text) == "complete"


def has_our_words(text: str) -> bool:
    """With or without a remark after them, as in "… to Done (checked on staging)"."""
    label = re.split(r"\s[(<#–—-]|[,;]", text[:200], maxsplit=1)[0]
    return bool(_OUR_WORDS.fullmatch(words(label)))


def heading_above(headings: list[Heading], line: int) -> Heading | None:
    index = bisect_right(headings, line, key=lambda heading: heading.line)
    return headings[index - 1] if index else None


def marker_lines(boxes: Mapping[int, str], headings: list[Heading]) -> set[int]:
    """`boxes` is the text of each checkbox, by line."""
    alike = [line for line, text in boxes.items() if _OPENING.match(text[:200])]
    worded = [line for line in alike if has_our_words(boxes[line])]
    homes = {
        line: heading for line in alike if (heading := heading_above(headings, line)) and is_complete(heading)
    }
    if placed := [line for line in worded if line in homes]:
        last = homes[placed[-1]]
        # A playbook of version 0.2 has two, each under its own `# Complete`.
        return {line for line in worded if line > last.line or (line in homes and homes[line].level == 1)}
    if reworded := [line for line, heading in homes.items() if heading.level == 1]:
        last = homes[reworded[-1]]
        first = next(line for line in reworded if homes[line] == last)
        return {first, *(line for line in worded if line > last.line)}
    return set(worded)
