"""Text on its way to GitHub, where it must link no issue and mention nobody, and on its way from there."""

import re

from vibe_racer import secrets
from vibe_racer.text import one_line, printable, quoted

_ISSUE_LINK = r"(?:https?://)?[\w.-]+/(?P<repository>[\w.-]+/[\w.-]+)/(?:issues|pull|discussions)/(?=\d)"
_REFERENCE = re.compile(r"#\d|GH-\d|@\w|/(?:issues|pull|discussions)/\d", re.I)
_PIECE = re.compile(r"(?<!\S)`[^`]+`(?=[.,;:!?)]*(?!\S))|\S+")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]|^[#+-]")
# A model reads these, and the person who checks the text sees nothing.
_INVISIBLE = re.compile("[\u200b\u2060-\u2064\ufeff\U000e0000-\U000e01ef]")


def plain(text: str) -> str:
    """For a commit message or a title, where GitHub links even what is in backticks."""
    text = re.sub(rf"(?<![\w.-]){_ISSUE_LINK}", r"\g<repository> no. ", text, flags=re.I)
    text = re.sub(r"(?<![A-Za-z0-9@])@+(?=\w)", "", text)
    text = re.sub(r"(?<=\w)#+(?=\d)", " no. ", text)
    text = re.sub(r"(?<!#)#+(?=\d)", "no. ", text)
    return re.sub(r"(?i)(GH)-(?=\d)", r"\1 ", text)


def code(text: str) -> str:
    """A code span, in which GitHub links nothing."""
    return "`" + one_line(secrets.mask(text), 2000).replace("`", "'") + "`"


def _piece(match: re.Match[str]) -> str:
    piece = match[0]
    if re.fullmatch(r"`[^`]+`", piece):
        return piece
    if _REFERENCE.search(piece):
        word = piece.rstrip(".,;:!?")
        return code(word.replace("`", "")) + piece[len(word) :]
    return _MARKUP.sub(r"\\\g<0>", piece)


def markdown(text: str) -> str:
    """One line that shows as it was written, with whatever GitHub would link set as code."""
    return _PIECE.sub(_piece, one_line(secrets.mask(text), 2000))


def visible(text: str) -> str:
    """Someone else's text, fit to be stored and shown."""
    return secrets.mask(_INVISIBLE.sub("", printable(text))).strip()


def as_data(text: str, limit: int) -> str:
    """Quoted, so that nothing in it can pass for our own words, a heading or a ticked box."""
    text = visible(text)
    if len(text) > limit:
        text = f"{text[:limit]}\n[cut here, at {limit:,} of {len(text):,} characters]"
    return quoted(text)
