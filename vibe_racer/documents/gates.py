"""What the plan says about an operator gate."""

import re
from dataclasses import dataclass

from vibe_racer.documents import markers
from vibe_racer.documents.scan import scan

_VERIFICATION = re.compile(r"[ \t]*+(?:[-*+] )?\*\*Verification(?::\*\*|\*\*:)", re.I)


@dataclass(frozen=True)
class Gate:
    items: list[str]
    verification: str


def read_gate(plan: str, gate_id: str) -> Gate:
    document = scan(plan)
    title = re.compile(rf"\W*(?:gate\s+)?{re.escape(gate_id)}(?!\w|\.\d)", re.I)
    heading = next((heading for heading in document.headings if title.match(heading.text)), None)
    if heading is None:
        return Gate([], "")
    section = document.section(heading)
    boxes = {box.line: box for box in document.boxes if box.line in section and not markers.is_marker(box)}

    def continued(first: str, line: int) -> str:
        """An item or a label, with the lines that it wraps onto."""
        for n in range(line + 1, section.stop):
            text = document.plain[n].strip()
            if not text or n in boxes or text.startswith(("#", "**", "---")):
                break
            if not text.startswith(("```", "~~~")):
                first += " " + text
        return first.strip()

    verification = next(
        (
            continued(document.plain[n][label.end() :], n)
            for n in section
            if n not in document.inert and (label := _VERIFICATION.match(document.plain[n]))
        ),
        "",
    )
    return Gate([continued(box.text, line) for line, box in boxes.items()], verification)
