"""The cells of one line of a Markdown table, and what their words mean in a playbook."""

import re

Span = tuple[int, int]
STATUSES = ("pending", "in_progress", "done", "needs_operator")
_WRAPPING = " \t`*_"
_OTHER_NAMES = {
    "milestone": r"milestones?( id)?",
    "status": r"status(es)?",
    "owner": r"(\w+ )?owners?|who|assignees?|assigned( to)?|responsible|actor|(owned|done|run) by",
}


def spans(line: str) -> list[Span]:
    """Each cell's value, without padding or wrapping. A pipe in backticks, or escaped, is text."""
    pipes = [m.start() for m in re.finditer(r"\\.|``[^`]*+(?:`[^`]++)?``|`[^`]*+`|\|", line) if m[0] == "|"]
    found = list(zip([0, *(p + 1 for p in pipes)], [*pipes, len(line)], strict=True))
    for edge in (-1, 0):
        if found and not line[slice(*found[edge])].strip():
            del found[edge]
    return [_value_span(line, start, end) for start, end in found]


def _value_span(line: str, start: int, end: int) -> Span:
    start = end - len(line[start:end].lstrip(_WRAPPING))
    return start, start + len(line[start:end].rstrip(_WRAPPING))


def values(line: str) -> list[str]:
    """A dash is an empty cell."""
    cells = (line[slice(*span)] for span in spans(line))
    return [cell if cell.strip("-–—") else "" for cell in cells]


def status(cell: str) -> str:
    """One of `STATUSES`, if the cell holds a status."""
    word = re.sub(r"[\s\\_-]+", "_", cell.lower())
    return "needs_operator" if word == "blocked" else word


def columns(header: str) -> tuple[str, ...]:
    """The names in lower case. `Owner (optional)` or `Who` is `owner`, unless another column is."""
    names = [cell.lower() for cell in values(header)]
    bare = [" ".join(re.findall(r"\w+", re.sub(r"[(\[].*", "", name[:100]))) for name in names]
    for ours, pattern in _OTHER_NAMES.items():
        if ours not in names:
            names = [ours if re.fullmatch(pattern, b) else name for name, b in zip(names, bare, strict=True)]
    return tuple(names)
