"""An answer as its author typed it, and putting another in its place."""

import re

from vibe_racer.documents import questions
from vibe_racer.documents.questions import Answer
from vibe_racer.documents.scan import Document, scan
from vibe_racer.text import quoted

_SPACING = re.compile(r"[ \t]*+(?:[-*_][ \t]*+){3,}$|\s*$")


def tidy(typed: str) -> str:
    """Without what a browser changes in a text that nobody has touched."""
    return re.sub(r"\r\n?", "\n", typed).strip()


def span(document: Document, answer: Answer) -> range:
    """From the label's line on. Blank lines and a rule before the next question are not the answer's."""
    end = answer.end
    while end > answer.line + 1 and _SPACING.match(document.plain[end - 1]):
        end -= 1
    return range(answer.line, end)


def source(document: Document, answer: Answer) -> str:
    """The answer's Markdown."""
    lines = span(document, answer)
    return tidy("".join(document.lines[lines.start : lines.stop])[answer.column :])


def explanation(document: Document, answer: Answer) -> str:
    """The Markdown between the question's first line and its answer."""
    return tidy("".join(document.lines[answer.start + 1 : answer.line]))


def _replaced(document: Document, answer: Answer, after_label: str) -> Document:
    label = document.lines[answer.line][: answer.column]
    changes = dict.fromkeys(span(document, answer), "")
    changes[answer.line] = label + document.in_own_endings(after_label.rstrip() + "\n")
    return scan(document.with_lines(changes))


def _layout(document: Document, but_for: int) -> object:
    """All that an answer must leave as it is."""
    found = questions.answers(document)
    own = span(document, found[but_for]) if but_for < len(found) else range(0)
    return (
        [answer.question for answer in found],
        [source(document, answer) for index, answer in enumerate(found) if index != but_for],
        [(box.text, box.ticked) for box in document.boxes if box.advances or box.line not in own],
        questions.rounds(document.text),
    )


def with_answer(document: Document, index: int, typed: str) -> Document:
    """With another answer to one question. One that would change the file's layout is quoted."""
    answer = questions.answers(document)[index]
    typed = tidy(typed)
    if typed == source(document, answer):
        return document
    # A list or a code fence only counts at the start of a line.
    gap = "\n\n" if re.match(r"[-*+] |\d+[.)] |```|~~~|[>|]", typed) else " "
    plain = _replaced(document, answer, gap + typed)
    keeps_layout = _layout(plain, index) == _layout(document, index)
    if keeps_layout and source(plain, questions.answers(plain)[index]) == typed:
        return plain
    return _replaced(document, answer, f"\n\n{quoted(typed)}")
