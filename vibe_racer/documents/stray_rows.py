"""Lines that look like milestones and stand outside the Execution Status table. They would never run."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from vibe_racer.documents import cells, completion
from vibe_racer.documents.scan import Document

_ID = r"[a-z]{1,3}-?\d{1,4}(?:\.\d+)*[a-z]?"
_OPEN = r"pending|in[ _-]progress|needs[ _-]operator|blocked"
_WITHOUT_PIPES = re.compile(rf"(?:\W|\d+[.)])*+({_ID})\b(.*)", re.I)
_ENDS_OPEN = re.compile(rf"(?:[\t,;:(｜│–—`*-]|  ) ?(?:{_OPEN})\W*$", re.I)
_DASHES = re.compile(r"[\s|:-]+")

CUT_OFF = "this row is cut off from the table. Remove the gap above it, or move it into the table."
SECOND_TABLE = "this row is in a second table, and only the first is run. Move it into the first."
NO_PIPES = "this looks like a milestone, and is not a row of the table. Put `|` between its cells."


def find(document: Document, table: range, section: range, ids: Collection[str]) -> Iterator[tuple[int, str]]:
    """The line of each, and why it is refused. `ids` are those of the table, in lower case."""
    columns = cells.columns(document.plain[table.start])
    ours = _Ours(columns, ids, {_identity(row) for row in _named_rows(document, table).values()})
    in_tables = {line for lines in document.tables for line in lines}
    for lines in document.tables:
        if lines != table:
            for line in _rows_of_other_table(document, lines, lines.start in section, ours):
                yield line, SECOND_TABLE
    for line, text in enumerate(document.plain):
        if line in document.inert:
            continue
        if "|" not in text:
            if line in section and _is_row_without_pipes(text, ids, in_table=line in table):
                yield line, NO_PIPES
        elif line not in in_tables and _is_loose_row(text, columns, line in section, ids):
            yield line, CUT_OFF


def _new_id(row: list[str], ids: Collection[str]) -> bool:
    """Whether the row has an ID such as `M3` that the table lacks. A note may name others, further right."""
    first_words = (cell.partition(" ")[0].rstrip(":.").casefold() for cell in row)
    leftmost = next((word for word in first_words if re.fullmatch(_ID, word)), None)
    return leftmost is not None and leftmost not in ids


def _has_status(row: list[str]) -> bool:
    return any(cells.status(cell) in cells.STATUSES for cell in row)


def _named_rows(document: Document, table: range) -> dict[int, dict[str, str]]:
    columns = cells.columns(document.plain[table.start])
    lines = [line for line in table[2:] if "|" in document.plain[line]]
    return {line: dict(zip(columns, cells.values(document.plain[line]), strict=False)) for line in lines}


def _identity(row: dict[str, str]) -> tuple[str, str]:
    return row.get("milestone", "").casefold(), row.get("name", "").casefold()


@dataclass(frozen=True)
class _Ours:
    """The table that is run."""

    columns: tuple[str, ...]
    ids: Collection[str]
    identities: set[tuple[str, str]]


def _rows_of_other_table(document: Document, lines: range, in_section: bool, ours: _Ours) -> list[int]:
    """A summary repeats the table's IDs, and a legend has none."""
    columns = cells.columns(document.plain[lines.start])
    if "milestone" not in columns or "status" not in columns:
        rows = {line: cells.values(document.plain[line]) for line in lines if in_section}
        return [line for line, row in rows.items() if _new_id(row, ours.ids) and _has_status(row)]
    named = _named_rows(document, lines)
    heading = completion.heading_above(document.headings, lines.start)
    is_summary = heading is not None and re.search("summary|overview", heading.text, re.I)
    if columns == ours.columns and not is_summary:  # a second phase may number its rows from M1 again
        new = [line for line, row in named.items() if _identity(row) not in ours.identities]
    else:
        new = [line for line, row in named.items() if not _is_known(row.get("milestone", ""), ours.ids)]
        # A summary may still list a row that the operator has deleted from the table.
        if not in_section and len(new) < len(named):
            return []
    return [line for line in new if in_section or cells.status(named[line].get("status", "")) != "done"]


def _is_known(cell: str, ids: Collection[str]) -> bool:
    return not cell or cell.casefold() in ids or cell.partition(" ")[0].rstrip(":.").casefold() in ids


def _is_loose_row(text: str, columns: tuple[str, ...], in_section: bool, ids: Collection[str]) -> bool:
    row = cells.values(text)
    if _DASHES.fullmatch(text):
        return False
    is_drawn = text.lstrip().startswith("|")
    if len(row) < 2 and not is_drawn:
        return False
    if in_section:
        return is_drawn or _new_id(row, ids) or (len(row) == len(columns) and _has_status(row))
    is_open = any(cells.status(cell) in cells.STATUSES and cells.status(cell) != "done" for cell in row)
    named = dict(zip(columns, row, strict=False))
    return is_open and (_new_id(row, ids) or (is_drawn and not _is_known(named.get("milestone", ""), ids)))


def _is_row_without_pipes(text: str, ids: Collection[str], *, in_table: bool) -> bool:
    found = _WITHOUT_PIPES.match(text[:1000])
    if not found or found[1].casefold() in ids:
        return False
    return in_table or bool(_ENDS_OPEN.search(found[2]))
