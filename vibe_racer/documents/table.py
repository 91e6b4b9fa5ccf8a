"""The Execution Status table of a playbook."""

import re
from dataclasses import dataclass
from typing import Literal, cast

from vibe_racer.documents.scan import Document, scan
from vibe_racer.errors import Problem

Status = Literal["pending", "in_progress", "done", "needs_operator"]
Span = tuple[int, int]
_STATUSES = ("pending", "in_progress", "done", "needs_operator")
_TITLE = re.compile(r"execution\s+status", re.I)
_WRAPPING = " \t`*_"


class TableError(Problem):
    def __init__(self, source: object, line: int, message: str) -> None:
        super().__init__(f"{source}:{line + 1}: {message}")
        self.line = line + 1


@dataclass(frozen=True)
class Row:
    id: str
    name: str
    operator: bool
    status: Status
    line: int
    status_span: Span

    @property
    def key(self) -> str:
        return self.id.casefold()

    @property
    def label(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id


@dataclass(frozen=True)
class Table:
    document: Document
    lines: range
    columns: tuple[str, ...]
    rows: list[Row]

    def find(self, row_id: str | None) -> Row | None:
        return next((row for row in self.rows if row.key == (row_id or "").casefold()), None)

    def line_with(self, row: Row, status: Status) -> str:
        line, (start, end) = self.document.lines[row.line], row.status_span
        return line if row.status == status else line[:start] + status + line[end:]

    def with_status(self, row: Row, status: Status) -> str:
        return self.document.with_lines({row.line: self.line_with(row, status)})

    @property
    def markdown(self) -> str:
        return "\n".join(self.document.plain[n].strip() for n in self.lines)


def _cells(line: str) -> list[Span]:
    """Each cell's value, without padding or wrapping. A pipe in backticks, or escaped, is text."""
    pipes = [m.start() for m in re.finditer(r"\\.|``[^`]*+(?:`[^`]++)?``|`[^`]*+`|\|", line) if m[0] == "|"]
    spans = list(zip([0, *(p + 1 for p in pipes)], [*pipes, len(line)], strict=True))
    for edge in (-1, 0):
        if spans and not line[slice(*spans[edge])].strip():
            del spans[edge]
    return [_value_span(line, start, end) for start, end in spans]


def _value_span(line: str, start: int, end: int) -> Span:
    start = end - len(line[start:end].lstrip(_WRAPPING))
    return start, start + len(line[start:end].rstrip(_WRAPPING))


def _row(document: Document, line: int, columns: tuple[str, ...], source: object) -> Row:
    text = document.plain[line]
    spans = dict(reversed(list(zip(columns, _cells(text), strict=False))))
    cell = {name: text[slice(*span)] for name, span in spans.items() if text[slice(*span)].strip("-–—")}
    status = re.sub(r"[\s\\_-]+", "_", cell.get("status", "").lower()).replace("blocked", "needs_operator")
    owner = cell.get("owner", "agent").lower()
    if status not in _STATUSES:
        raise TableError(
            source, line, f"unknown status '{cell.get('status', '')}'. Use one of: {', '.join(_STATUSES)}."
        )
    if owner not in ("agent", "operator"):
        raise TableError(source, line, f"unknown owner '{cell['owner']}'. Use agent or operator.")
    if "milestone" not in cell:
        raise TableError(source, line, "this row has no ID in its Milestone column.")
    name = cell.get("name", "").replace("`", "")
    return Row(cell["milestone"], name, owner == "operator", cast(Status, status), line, spans["status"])


def _locate(document: Document, source: object) -> tuple[range, tuple[str, ...], range]:
    headings = [heading for heading in document.headings if _TITLE.search(heading.text)]
    for heading in headings[:100]:
        section = document.section(heading)
        for lines in document.tables:
            if lines.start in section:
                header = document.plain[lines.start]
                columns = tuple(header[slice(*span)].lower() for span in _cells(header))
                if "milestone" in columns and "status" in columns:
                    return lines, columns, section
    if headings:
        message = "expected a table with a Milestone and a Status column under this heading."
        raise TableError(source, headings[0].line, message)
    for line in document.inert:
        if document.plain[line].lstrip("> ").startswith("#") and _TITLE.search(document.plain[line]):
            message = f"the only Execution Status heading does not count: {document.why_inert(line)}."
            raise TableError(source, line, message)
    raise TableError(source, 0, "no heading contains 'Execution Status'. The milestone table goes under one.")


def read_table(text: str, source: object) -> Table:
    document = scan(text)
    lines, columns, section = _locate(document, source)
    rows: dict[str, Row] = {}
    for line in lines[2:]:
        if "|" in document.plain[line]:
            row = _row(document, line, columns, source)
            if rows.setdefault(row.key, row) is not row:
                raise TableError(source, line, f"two rows have the ID '{row.id}'. Rename one.")
    if not rows:
        raise TableError(source, lines.start, "the Execution Status table has no rows.")
    # A blank line ends a table, and the milestones below it would silently never run.
    next_table = next((table.start for table in document.tables if table.start >= lines.stop), section.stop)
    for line in range(lines.stop, min(next_table, section.stop)):
        if line not in document.inert and len(_cells(document.plain[line])) == len(columns):
            raise TableError(source, line, "this row is cut off from the table. Remove the gap above it.")
    return Table(document, lines, columns, list(rows.values()))


def reconcile(before: Table, after: Table, own: str | None) -> tuple[str, list[str]]:
    """The playbook with only the changes that the session on row `own` may make, and what was undone.

    A session may set its own row's status and add rows, which start as pending.
    """
    known = {row.key: row for row in before.rows}
    now = {row.key: row for row in after.rows}
    same_shape = before.columns == after.columns
    undone = [] if same_shape else ["changed the table's columns"]
    added: dict[str | None, list[str]] = {}
    previous = None
    for row in after.rows:
        if row.key in known:
            previous = row.key
        elif same_shape:
            added.setdefault(previous, []).append(after.line_with(row, "pending"))
            if row.status != "pending":
                undone.append(f"added {row.id} as {row.status}")
    if [key for key in now if key in known] != [key for key in known if key in now]:
        undone.append("reordered the rows")
    lines = [*before.document.lines[before.lines.start : before.lines.start + 2], *added.get(None, [])]
    for old in before.rows:
        new, status = now.get(old.key), old.status
        if new is None:
            undone.append(f"deleted {old.id}")
        elif old.key == (own or "").casefold():
            status = new.status
        elif new.status != old.status:
            undone.append(f"marked {old.id} {new.status}")
        if new and new.operator != old.operator:
            undone.append(f"changed the owner of {old.id}")
        if new and same_shape and new.operator == old.operator:
            lines.append(after.line_with(new, status))
        else:
            lines.append(before.line_with(old, status))
        lines += added.get(old.key, [])
    document = after.document
    if not undone:
        return document.text, []
    table = "".join(line.rstrip("\r\n") + document.newline for line in lines)
    head, tail = document.lines[: after.lines.start], document.lines[after.rows[-1].line + 1 :]
    return "".join([*head, table, *tail]), undone
