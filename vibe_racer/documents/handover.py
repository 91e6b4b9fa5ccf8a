"""Reading the handover at the end of a session's final message, whether or not it kept to the layout."""

import re
from dataclasses import dataclass, field

from vibe_racer.text import one_line

_MAX_MESSAGE = 60_000
_SYNONYMS = {
    "files": "files|files that matter|key files",
    "learnt": "learnt|learned",
    "changed": "changed|changes",
    "departed": "departed|departures?|deviations?|departed from the plan",
    "undone": "undone|left undone|not done|not implemented|unfinished",
    "settled": "settled",
    "subject": "subject",
    "description": "description",
    "behaviour": "behaviou?r",
}
_ANY_LABEL = "|".join(f"(?P<{kind}>{words})" for kind, words in _SYNONYMS.items())
_LABEL = re.compile(rf"(?:[-*+] |#{{1,6}} )?[*_`]*+(?:{_ANY_LABEL})[*_`]*+ ?(?::[*_]*+|$)", re.I)
_TITLE = re.compile(r"[#*_ ]*+hand.?(?:over|off)[*_: ]*+$", re.I)
_BULLET = re.compile(r"^(?:[-*+•]|\d{1,3}[.)]) +")
_FENCE = re.compile(r"```|~~~")
_NOTHING = re.compile(
    r"[\W_]*+(?:(?:nothing|none|no|n/?a)\b"
    r"(?: (?:left|undone|outstanding|remains|at all|so far|known|new|to report|departures?|deviations?))*+"
    r"(?: (?:in|for|from|within|of) (?:M\d+|(?:this|the|my) (?:milestone|step|task|plan|objective|scope))"
    r"[\w' ]{0,12}+)?)[*_`]*+ ?(?:$|[.,;:(—–-])",
    re.I,
)
_EXCEPTION = re.compile(r"\b(?:except|but|apart from|other than|besides|however)\b", re.I)
_ID = re.compile(r"\bU\d{1,4}\b")
_PLAINLY_UNDONE = re.compile(
    r"(?:\bnot|n['’]t) (?:yet |fully |been ){0,2}implemented\b|\b(?:unimplemented|left undone)\b"
    r"|(?:\bnot|n['’]t) implement\b",
    re.I,
)
_PROBABLY_UNDONE = re.compile(
    r"\b(?:is|are) ?(?:still )?(?:not|n['’]t) (?:yet )?(?:done|finished|complete|wired|built|written)\b"
    r"|\b(?:did|could|have) ?(?:not|n['’]t) (?:yet )?(?:get to|finish|complete|fix)"
    r"|\b(?:remains?|still needs?|still has|has yet) to be\b|\bstill (?:missing|a stub|to do)\b"
    r"|\b(?:only a stub|stubbed out|I skipped|ran out of time|unfinished|left (?:as )?a TODO)\b",
    re.I,
)
_NOT_ABOUT_NOW = re.compile(
    r"\b(?:nothing|previously|before (?:this|the|my)|(?:was|were) ?(?:not|n['’]t))\b", re.I
)


@dataclass(frozen=True)
class Handover:
    entries: dict[str, list[str]] = field(default_factory=dict)
    """By kind. A kind whose label was given with "nothing" has an empty list."""
    rest: str = ""
    """The message without its section `Handover`."""

    def of(self, kind: str) -> list[str]:
        return self.entries.get(kind, [])


def says_nothing(text: str) -> bool:
    """Such as "None." or "nothing in this milestone", but not "No retry yet" or "nothing but the docs"."""
    if not any(character.isalnum() for character in text):
        return True
    return bool(_NOTHING.match(text)) and not _EXCEPTION.search(text)


def _label(line: str) -> tuple[str, str] | None:
    """The kind that a line begins, and the rest of the line."""
    found = _LABEL.match(line)
    return (found.lastgroup or "", line[found.end() :].strip()) if found else None


def _entries(lines: list[str]) -> tuple[dict[str, list[str]], list[str]]:
    """What the labelled lines say, and the lines that belong to no label."""
    entries: dict[str, list[str]] = {}
    others = []
    items = None
    follows_a_gap = False
    for raw in lines:
        line = raw.strip()
        if not line or _FENCE.match(line):
            follows_a_gap = True
            continue
        if label := _label(line):
            items = entries.setdefault(label[0], [])
            items.append(label[1])
        elif items is not None and (bullet := _BULLET.match(line)):
            items.append(line[bullet.end() :])
        elif items is not None and _goes_on(items[-1], line, follows_a_gap):
            items[-1] = f"{items[-1]} {line}".strip()[:4000]
        else:
            items = None
            others.append(raw)
        follows_a_gap = False
    return {kind: [item for item in said if not says_nothing(item)] for kind, said in entries.items()}, others


def _goes_on(item: str, line: str, follows_a_gap: bool) -> bool:
    """Whether `line` is more of the entry that has `item` so far."""
    if line.startswith(("#", "HUMAN_APPROVAL")):
        return False
    return not item or not (follows_a_gap or says_nothing(item))


def read(message: str) -> Handover:
    """Without the heading `Handover`, labelled lines count wherever they are, and the message stays whole."""
    lines = message[-_MAX_MESSAGE:].split("\n")
    titles = [number for number, line in enumerate(lines) if _TITLE.match(line.strip())]
    if not titles:
        return Handover(_entries(lines)[0], message.strip())
    before = lines[: titles[-1]]
    entries, others = _entries(lines[titles[-1] + 1 :])
    if not entries:
        return Handover(_entries(lines)[0], message.strip())
    if before and sum(bool(_FENCE.match(line)) for line in before) % 2 and _FENCE.match(before[-1]):
        before.pop()  # it copied the fence in which the prompt shows the layout
    rest = message[:-_MAX_MESSAGE] + "\n".join([*before, *others])
    if more := _entries(before)[0].get("undone"):
        entries["undone"] = entries.get("undone") or more
    return Handover(entries, rest.strip())


def _sentences(text: str) -> list[str]:
    """Those outside code blocks."""
    prose = " ".join(_FENCE.split(text[-_MAX_MESSAGE:])[::2])
    unwrapped = re.sub(r"(?<=[\w,])\n(?=[a-z])", " ", prose)
    parts = re.split(r"(?<=[.!?]) |\n", unwrapped)
    return [one_line(_BULLET.sub("", part.strip()), 600) for part in parts if part.strip()]


def left_undone(handover: Handover) -> list[str]:
    """What is listed as undone. With no such list, each sentence that admits to it."""
    if listed := handover.of("undone"):
        return listed
    patterns = [_PLAINLY_UNDONE] if "undone" in handover.entries else [_PLAINLY_UNDONE, _PROBABLY_UNDONE]
    remarks = [] if "undone" not in handover.entries else [*handover.of("changed"), *handover.of("departed")]
    admissions = []
    for sentence in _sentences("\n".join([handover.rest, *remarks])):
        plain = re.sub(r"[*_]", "", sentence)
        is_admission = any(pattern.search(plain) for pattern in patterns)
        if is_admission and not _NOT_ABOUT_NOW.search(plain) and not _is_an_empty_label(sentence):
            admissions.append(sentence)
    return list(dict.fromkeys(admissions))


def _is_an_empty_label(line: str) -> bool:
    label = _label(line)
    return label is not None and says_nothing(label[1])


def settlements(lines: list[str]) -> dict[str, str]:
    """By ID, how each piece of undone work was settled. A line that says it is not, is passed over."""
    settled: dict[str, str] = {}
    for line in lines:
        opening = re.match(rf"(?:\W*+(?:and )?{_ID.pattern})++[\W_]*+", line)
        how = line[opening.end() :] if opening else ""
        if opening and not re.match(
            r"(?:is |are )?(?:not (?!needed|required|asked|part)|still|remains|open)", how, re.I
        ):
            settled |= dict.fromkeys(_ID.findall(opening[0]), how or "no reason given")
    return settled
