"""One file's patch as numbered lines, and those lines as HTML."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from markupsafe import Markup, escape

from vibe_racer.web import inert

Kind = Literal["add", "del", "same", "hunk", "note"]
MAX_LINE = 2000
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_KINDS: dict[str, Kind] = {"+": "add", "-": "del", " ": "same", "": "same"}
# Of git's header, what tells a reviewer something that the file's name does not.
_TELLING = ("old mode", "new mode", "deleted file", "rename from", "copy from", "Binary files")
_UNUSUAL_NEW_FILE = re.compile(r"new file mode (?!100644)")


class Line(NamedTuple):
    kind: Kind
    text: str
    old: int | None = None
    new: int | None = None


def _numbered(patch: str) -> list[Line]:
    lines = []
    in_hunk = False
    old = new = 0
    for raw in patch.removesuffix("\n").split("\n"):
        kind = _KINDS.get(raw[:1]) if in_hunk else None
        if hunk := _HUNK.match(raw):
            in_hunk = True
            old = int(hunk[1])
            new = int(hunk[2])
            lines.append(Line("hunk", raw))
        elif kind:
            text = raw[1:].removesuffix("\r")
            lines.append(Line(kind, text, None if kind == "add" else old, None if kind == "del" else new))
            old += kind != "add"
            new += kind != "del"
        elif raw.startswith(("\\", *_TELLING)) or _UNUSUAL_NEW_FILE.match(raw):
            lines.append(Line("note", raw.removeprefix("\\ ")))
        elif raw.startswith("diff "):  # a file that changes its type has two patches
            in_hunk = False
    return lines


def _shortened(text: str) -> str:
    text = text.replace("\r", "⟨U+000D⟩")
    if len(text) <= MAX_LINE:
        return text
    return f"{text[:MAX_LINE]}⟨{len(text) - MAX_LINE:,} more characters⟩"


def parse(patch: str) -> list[Line]:
    """With secrets masked, and very long lines cut."""
    lines = _numbered(patch)
    texts = inert.shown_lines([line.text for line in lines])
    return [
        Line(line.kind, _shortened(text), line.old, line.new) for line, text in zip(lines, texts, strict=True)
    ]


def as_html(lines: list[Line], coloured: Sequence[str] | None = None) -> Markup:
    """`coloured` has the HTML of each line's text. A template would take several times as long."""
    texts = coloured or [escape(line.text) for line in lines]
    rows = []
    for line, text in zip(lines, texts, strict=True):
        if line.kind in ("hunk", "note"):
            rows.append(f'<div class="{line.kind}"><code>{text}</code></div>')
        else:
            numbers = f"<i>{line.old or ''}</i><i>{line.new or ''}</i>"
            place = line.new or line.old
            rows.append(f'<div class="{line.kind}" data-line="{place}">{numbers}<code>{text}</code></div>')
    return Markup("".join(rows))
