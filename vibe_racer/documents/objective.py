"""The first document of every task."""

import re
from collections.abc import Iterable

from vibe_racer.documents import markers
from vibe_racer.documents.scan import scan
from vibe_racer.text import escaped

_HINT = "<!-- Say what you want and why, and what must not change. A line is enough. Then tick the box. -->"
_MARKER = markers.advance_text("Objective Review")
_OUR_ENDING = re.compile(rf"^# Complete\n+- \[[ xX]\] {_MARKER}\Z", re.M)


def compose(title: str, description: str | None, *, ticked: bool) -> str:
    """The description is kept whole, unless it is an earlier objective that still ends in our marker."""
    body = _HINT
    if description:
        body = description.replace("\r\n", "\n").strip()
        body = body[:-200] + _OUR_ENDING.sub("", body[-200:])
    heading = "" if body.startswith(title.rstrip("…")) else f"{escaped(title)}\n\n"
    marker = f"# Complete\n\n- [{'x' if ticked else ' '}] {_MARKER}"
    document = scan(f"# Objective\n\n{heading}{body.strip()}\n", "the objective")
    return document.appended(marker)


def with_attachments(text: str, names: Iterable[str]) -> str:
    listing = "\n".join(f"- `{name}`" for name in names)
    return markers.before_completion(text, f"## Attachments\n\n{listing}")
