"""Questions, their answers, and follow-up rounds."""

import re
from dataclasses import dataclass

from vibe_racer.documents import markers
from vibe_racer.documents.scan import Document, scan

MAX_ROUNDS = 3
_LABEL = re.compile(r"[ \t]*+(?:[-*+][ \t]++)?(?:\*\*|__)Answer ?(?:: ?(?:\*\*|__)|(?:\*\*|__) ?:)", re.I)
_NUMBERED = re.compile(r"([ \t]*+)\d{1,9}[.)][ \t]++(?:\*\*|__)")
_HEADING = re.compile(r"[ \t]*+(#{1,6})(?:[ \t]|$)")
_NO_ANSWER = re.compile(r"<!--.*?(?:-->|\Z)|^[ \t]*+#{1,6}[ \t][^\n]*|^[-*_= \t]++$|&nbsp;", re.S | re.M)


@dataclass(frozen=True)
class Answer:
    line: int
    question: str
    text: str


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
    is_question = re.match(r"[ \t#*]*+Q\d", document.plain[line])
    return bool(heading and line not in document.inert and (len(heading[1]) <= 3 or is_question))


def _question_line(document: Document, lines: range) -> int:
    """Where the question that is answered just after `lines` begins."""
    titles = [n for n in lines if _is_title(document, n)]
    if titles and re.match(r"[ \t#*]*+Q\d", document.plain[titles[-1]]):
        return titles[-1]
    # An answer may hold a numbered list too: the question is the last of the least indented items.
    numbered = [
        (-len(match[1]), n)
        for n in range(titles[-1] if titles else lines.start, lines.stop)
        if n not in document.inert and (match := _NUMBERED.match(document.plain[n]))
    ]
    return max(numbered)[1] if numbered else titles[-1] if titles else lines.stop


def answers(document: Document) -> list[Answer]:
    plain = document.plain
    labels = {n: m.end() for n, t in enumerate(plain) if n not in document.inert and (m := _LABEL.match(t))}
    starts = [_question_line(document, range(a + 1, b)) for a, b in zip([-1, *labels], labels, strict=False)]
    stops = {box.line for box in document.boxes if markers.is_marker(box)}
    found = []
    for (line, column), start, limit in zip(labels.items(), starts, [*starts[1:], len(plain)], strict=False):
        end = next((n for n in range(line + 1, limit) if n in stops or _is_title(document, n)), limit)
        text = prose([plain[line][column:], *plain[line + 1 : end]])
        found.append(Answer(line, plain[start].strip("#*_ \t").replace("**", ""), text))
    return found


def _follow_up_lines(document: Document) -> list[int]:
    return [h.line for h in document.headings if re.match(r"\W*follow.?up questions", h.text, re.I)]


def rounds(text: str) -> int:
    return len(_follow_up_lines(scan(text)))


def keep_answers(before: str, after: str) -> str:
    """The questions file as the operator left it, plus whatever a session newly asked in `after`."""
    old, new = scan(before), scan(after)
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
