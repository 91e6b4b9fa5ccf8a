"""The first document of every task."""

from vibe_racer.documents import markers
from vibe_racer.documents.scan import scan
from vibe_racer.text import escaped

_HINT = "<!-- Say what you want and why, and what must not change. A line is enough. Then tick the box. -->"


def compose(title: str, description: str | None, *, ticked: bool) -> str:
    body = markers.without_completion(description.replace("\r\n", "\n")) if description else _HINT
    heading = "" if body.startswith(title.rstrip("…")) else f"{escaped(title)}\n\n"
    marker = f"# Complete\n\n- [{'x' if ticked else ' '}] {markers.advance_text('Objective Review')}"
    return scan(f"# Objective\n\n{heading}{body.strip()}\n").appended(marker)
