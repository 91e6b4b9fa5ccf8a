"""Reading from a QA report whether its author would merge the work."""

import re

from vibe_racer.documents import questions
from vibe_racer.documents.scan import scan

_OBJECTION = re.compile(
    r"(?:\bnot|n['’]t|\bcannot|\bnever) "
    r"(?:yet |be |recommend |safe to |ready to |ready for |fit to ){0,2}merg"
    r"|\bnot (?:yet )?(?:merge-ready|ready\b)|\bwould I merge[^.?]{0,30}\? (?:no|not)\b"
    r"|\b(?:verdict|merge)\W{1,4}(?:no|not yet|fail(?:ed|s)?|reject(?:ed)?|changes requested)"
    r"\s*(?:$|[.,;:—–-])"
    r"|\bmerge[^.]{0,30} only (?:after|once|when)\b|\bmust be fixed before\b|^(?:no|not yet)[.,:]",
    re.I,
)
_APPROVAL = re.compile(r"\bverdict\W{1,4}merge\s*(?:$|[.:—–-])", re.I)


def summary(report: str) -> str:
    """It is shown as text, where the verdict's bold would be asterisks."""
    return re.sub(r"^\*\*([^*]+)\*\*", r"\1", _opening(report))


def _opening(report: str) -> str:
    """What it says before its first section or, failing that, in a section about the verdict."""
    document = scan(report)
    for heading in document.headings[:3]:
        if title := re.match(r"\W*(?:verdict|summary|conclusion)\W*(.*)", heading.text, re.I):
            section = document.section(heading)
            following = [other.line for other in document.headings if other.line > heading.line]
            said = questions.prose(document.plain[heading.line + 1 : min([section.stop, *following])])
            return f"Verdict: {title[1]}. {said}" if title[1] else said
    return questions.opening(report)


def objects(opening: str) -> bool:
    """A report that gives no verdict does not object."""
    plain = re.sub(r"[*_`]", "", opening[:3000])
    return bool(_OBJECTION.search(plain)) and not _APPROVAL.search(plain)
