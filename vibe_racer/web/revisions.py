"""What a revision changed in a document, paragraph by paragraph and word by word."""

import re
from difflib import SequenceMatcher

from markupsafe import Markup

from vibe_racer.web import markdown
from vibe_racer.web.markdown import Mark

# difflib can take cubic time, so larger texts are compared more coarsely.
_MAX_PLACES = 600
_MAX_WORDS = 400
_ALIKE = 0.4
_TICK = re.compile(r"\[[xX]\]")


def _comparable(source: str) -> str:
    """A tick, or another wrapping of the lines, is no change."""
    return " ".join(_TICK.sub("[ ]", source).split())


def _fold(title: str, content: Markup) -> Markup:
    return Markup('<details class="before"><summary>{}</summary><div>{}</div></details>').format(
        title, content
    )


def _removed(sources: list[str]) -> Markup:
    return _fold("Removed here", Markup("<del>{}</del>").format("\n\n".join(sources)))


def _word_by_word(old: str, new: str) -> Markup | None:
    """None if the two have too little in common to be versions of one text."""
    before = re.findall(r"\S+\s*", old + " ")
    after = re.findall(r"\S+\s*", new + " ")
    if max(len(before), len(after)) > _MAX_WORDS:
        return None
    matcher = SequenceMatcher(None, [word.strip() for word in before], [word.strip() for word in after])
    if matcher.ratio() < _ALIKE:
        return None
    parts = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind in ("replace", "delete"):
            parts.append(Markup("<del>{}</del>").format("".join(before[old_start:old_end])))
        shape = "{}" if kind == "equal" else "<ins>{}</ins>"
        if kind != "delete":
            parts.append(Markup(shape).format("".join(after[new_start:new_end])))
    return Markup().join(parts)


def _replaced(old: list[str], new: dict[int, str]) -> tuple[dict[int, Mark], list[str]]:
    """The marks for `new`, and those of `old` that have no later version."""
    marks = {}
    left = list(old)
    for line, source in new.items():
        marks[line] = Mark("added")
        for candidate in left[:3]:
            if words := _word_by_word(candidate, source):
                marks[line] = Mark("changed", _fold("What changed", words))
                left.remove(candidate)
                break
    return marks, left


def marks(before: list[str], after: list[str]) -> dict[int, Mark]:
    """By the line of `after` at which a place begins."""
    old = list(markdown.places(before).values())
    new = markdown.places(after)
    lines = list(new)
    old_texts = [_comparable(source) for source in old]
    new_texts = [_comparable(source) for source in new.values()]
    if max(len(old), len(new)) > _MAX_PLACES:
        known = set(old_texts)
        return {line: Mark("added") for line, text in zip(lines, new_texts, strict=True) if text not in known}
    found: dict[int, Mark] = {}
    for kind, old_start, old_end, start, end in SequenceMatcher(None, old_texts, new_texts).get_opcodes():
        if kind == "equal":
            continue
        changed, gone = _replaced(old[old_start:old_end], {line: new[line] for line in lines[start:end]})
        found |= changed
        if gone:
            line = lines[max(end - 1, 0)] if lines else 0
            mark = found.get(line, Mark(""))
            found[line] = Mark(mark.style, mark.details + _removed(gone))
    return found
