"""Questions, their answers, and follow-up rounds."""

import re
from dataclasses import dataclass

from vibe_racer.documents import completion, markers
from vibe_racer.documents.scan import Document, scan
from vibe_racer.text import one_line

MAX_ROUNDS = 3
_LABEL = re.compile(r"[ \t]*+(?:[-*+][ \t]++)?(?:\*\*|__)Answer ?(?:: ?(?:\*\*|__)|(?:\*\*|__) ?:)", re.I)
_NUMBERED = re.compile(r"([ \t]*+)\d{1,9}[.)][ \t]++(?:\*\*|__)")
_HEADING = re.compile(r"[ \t]*+(#{1,6})(?:[ \t]|$)")
_QUESTION = re.compile(r"[ \t#*]*+Q\d")
_FOLLOW_UP = re.compile(r"\W*follow.?up questions\W*(?:$|round|\d)", re.I)
_CHOICE = re.compile(r"\W*(?:(?:my |our )?(?:option|choice|answer)\b|(?:yes|no|[a-z])\W*$)", re.I)
_NO_ANSWER = re.compile(r"<!--.*?(?:-->|\Z)|^[ \t]*+#{1,6}[ \t][^\n]*|^[-*_= \t]++$|&nbsp;", re.S | re.M)


@dataclass(frozen=True)
class Answer:
    line: int
    question: str
    text: str
    start: int
    """The line at which the question begins."""
    column: int
    """Where the label ends, in `line`."""
    end: int
    """The first line that is no longer the answer's."""
    heading: int | None = None
    """Where an answer is blank: the line of a heading after it that was taken for the next section's."""


def prose(lines: list[str]) -> str:
    """What is left without comments, rules, headings and whitespace."""
    return " ".join(_NO_ANSWER.sub("", "\n".join(lines)).split())


def opening(text: str) -> str:
    """What a document says before its first section."""
    document = scan(text)
    return prose(document.plain[: next((h.line for h in document.headings if h.level > 1), None)])


def lead(text: str, title: str = "") -> str:
    """A document's first paragraph, other than one that repeats the title."""
    paragraphs = re.split(r"\n[ \t]*+\n", _NO_ANSWER.sub("", "\n".join(scan(text).plain)))
    return next((words for part in paragraphs if (words := " ".join(part.split())) not in ("", title)), "")


def _is_title(document: Document, line: int) -> bool:
    heading = _HEADING.match(document.plain[line])
    is_question = _QUESTION.match(document.plain[line])
    return bool(heading and line not in document.inert and (len(heading[1]) <= 3 or is_question))


def _question_line(document: Document, lines: range) -> int:
    """Where the question that is answered just after `lines` begins."""
    titles = [n for n in lines if _is_title(document, n)]
    if questions := [n for n in titles if _QUESTION.match(document.plain[n])]:
        return questions[-1]
    # An answer may hold a numbered list too: the question is the last of the least indented items.
    numbered = [
        (-len(match[1]), n)
        for n in range(titles[-1] if titles else lines.start, lines.stop)
        if n not in document.inert and (match := _NUMBERED.match(document.plain[n]))
    ]
    return max(numbered)[1] if numbered else titles[-1] if titles else lines.stop


def _section_level(document: Document, first_question: int) -> int:
    """The deepest level of heading that divides this file into sections. Deeper ones are within answers."""
    heading = completion.heading_above(document.headings, first_question)
    if heading is None:
        return 2
    if heading.line == first_question:
        return max(min(heading.level - 1, 3), 1)
    return max(heading.level, 2)


def _is_ours(document: Document, line: int) -> bool:
    """Whether the heading at `line` is a part of the questions' layout."""
    title = document.plain[line].strip("# \t")
    is_question = re.match(r"[* ]*Q\d+\**(?:[:.)]| [–—-]|$)", title)
    return bool(is_question or _FOLLOW_UP.match(title)) or completion.words(title) == "complete"


def _names_a_choice(title: str, question: str) -> bool:
    """Whether a heading with nothing more to go by is an answer, such as `## Option B`."""
    return bool(_CHOICE.match(title)) or (len(title) > 2 and f"**{title.lower()}" in question.lower())


def _answer(document: Document, start: int, label: int, column: int, limit: int, level: int) -> Answer:
    """The answer whose label ends at `column`, in the question that spans from `start` to `limit`."""
    plain = document.plain
    question = plain[start].strip("#*_ \t").replace("**", "")
    lines = [re.sub(r"^[ \t]*#+[ \t]", "", plain[label][column:])]
    end = limit
    for line in range(label + 1, limit):
        heading = None if line in document.inert else _HEADING.match(plain[line])
        if not heading:
            lines.append(plain[line])
            continue
        if _is_ours(document, line):
            end = line
            break
        title = plain[line].strip("# \t")
        if len(heading[1]) > level:
            lines.append(title if _names_a_choice(title, "\n".join(plain[start:label][:200])) else "")
        elif prose(lines):
            end = line
            break
        elif _names_a_choice(title, "\n".join(plain[start:label][:200])):
            lines.append(title)
        else:
            return Answer(label, question, "", start, column, line, heading=line)
    return Answer(label, question, prose(lines), start, column, end)


def answers(document: Document) -> list[Answer]:
    plain = document.plain
    labels = {n: m.end() for n, t in enumerate(plain) if n not in document.inert and (m := _LABEL.match(t))}
    if not labels:
        return []
    starts = [_question_line(document, range(a + 1, b)) for a, b in zip([-1, *labels], labels, strict=False)]
    level = _section_level(document, starts[0])
    stops = {box.line for box in document.boxes if markers.is_marker(box)}
    found = []
    for (label, column), start, limit in zip(labels.items(), starts, [*starts[1:], len(plain)], strict=True):
        end = next((n for n in range(label + 1, limit) if n in stops), limit)
        found.append(_answer(document, start, label, column, end, level))
    return found


def unanswered(document: Document) -> list[tuple[int, str]]:
    """The line of each blank answer, and what to tell its author."""
    found = []
    for answer in answers(document):
        if answer.text:
            continue
        message = f"no answer to: {one_line(answer.question, 200)}"
        if answer.heading is not None:
            message += (
                f" (The heading at line {answer.heading + 1} starts a new section. "
                "If it is your answer, remove its `#` signs.)"
            )
        found.append((answer.line, message))
    return found


def _follow_up_lines(document: Document) -> list[int]:
    """A heading in an answer may have the same words, but has no round and no questions of its own."""
    found = []
    for heading in document.headings:
        if not re.match(r"\W*follow.?up questions", heading.text, re.I):
            continue
        has_round = re.search(r"round \d", heading.text, re.I)
        asks = any(_LABEL.match(document.plain[n]) for n in document.section(heading))
        if has_round or (asks and heading.level <= 2):
            found.append(heading.line)
    return found


def rounds(text: str) -> int:
    return len(_follow_up_lines(scan(text)))


def keep_answers(before: str, after: str) -> str:
    """The questions file as the operator left it, plus whatever a session newly asked in `after`."""
    old = scan(before)
    new = scan(after)
    known = [answer.text for answer in answers(old)]
    if len(answers(new)) > len(known) and [answer.text for answer in answers(new)[: len(known)]] == known:
        return after
    starts = _follow_up_lines(new)
    if not starts:
        return before
    section = markers.without_completion("".join(new.lines[starts[-1] :]))
    asked = {answer.question for answer in answers(scan(section))}
    if asked <= {answer.question for answer in answers(old)}:
        return before
    return markers.before_completion(before, section)
