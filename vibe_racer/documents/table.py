"""The Execution Status table of a playbook."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from typing import Literal, cast

from vibe_racer.documents import blocks, cells, stray_rows
from vibe_racer.documents.cells import STATUSES, Span
from vibe_racer.documents.scan import Document, scan
from vibe_racer.errors import Problem
from vibe_racer.text import one_line, plural

Status = Literal["pending", "in_progress", "done", "needs_operator"]
_TITLE = re.compile(r"execution\s+status", re.I)
_PERSON = re.compile(r"\W*(operator|human|me|you)\W*", re.I)
_TAGGED_AS_OPERATORS = re.compile(
    r"[(\[](?:owner: )?(operator|human)(?: gate)?[)\]]|\bowner: ?operator", re.I
)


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
        line = self.document.lines[row.line]
        start, end = row.status_span
        return line if row.status == status else line[:start] + status + line[end:]

    def with_status(self, row: Row, status: Status) -> str:
        return self.document.with_lines({row.line: self.line_with(row, status)})

    @property
    def markdown(self) -> str:
        return "\n".join(self.document.plain[n].strip() for n in self.lines)


def _row(document: Document, line: int, columns: tuple[str, ...], source: object) -> Row:
    text = document.plain[line]
    cell = dict(reversed(list(zip(columns, cells.values(text), strict=False))))
    status = cells.status(cell.get("status", ""))
    if status not in STATUSES:
        message = f"unknown status '{cell.get('status', '')}'. Use one of: {', '.join(STATUSES)}."
        raise TableError(source, line, message)
    if not (row_id := cell.get("milestone")):
        raise TableError(source, line, "this row has no ID in its Milestone column.")
    if row_id.startswith("~~") and status != "done":
        raise TableError(
            source, line, "this row is struck out, and would still run. Delete it, or write done."
        )
    owner = cell.get("owner", "").lower()
    if owner not in ("agent", "operator", ""):
        raise TableError(source, line, f"unknown owner '{cell['owner']}'. Use agent or operator.")
    if not owner and status != "done" and (doubt := _doubt_about_owner(text, row_id, columns)):
        raise TableError(source, line, doubt)
    name = cell.get("name", "").replace("`", "")
    span = cells.spans(text)[columns.index("status")]
    return Row(row_id, name, owner == "operator", cast(Status, status), line, span)


def _doubt_about_owner(text: str, row_id: str, columns: tuple[str, ...]) -> str | None:
    """A row with no owner is the agent's. This is why that may not be what its author meant."""
    remedy = "Write operator or agent in a column named Owner."
    for column, value in zip_longest(columns, cells.values(text), fillvalue=""):
        if (column != "name" and _PERSON.fullmatch(value)) or _TAGGED_AS_OPERATORS.search(value):
            return f"'{one_line(value, 60)}' looks like an owner, and the agent would do this row. {remedy}"
    if "owner" in columns and re.fullmatch(r"g\d+", row_id, re.I):
        return f"{row_id} looks like a gate, and has no owner. {remedy}"
    return None


def _is_header(text: str) -> bool:
    return {"milestone", "status"} <= set(cells.columns(text))


def _broken_header(document: Document, line: int) -> str:
    """Why Markdown sees no table at a line that has our columns."""
    below = "".join(document.plain[line + 1 : line + 2])
    if not re.fullmatch(r"[\s|:-]+", below) or "-" not in below:
        return "a line of plain dashes, such as |---|---|, must stand right under this header."
    header = plural(len(cells.spans(document.plain[line])), "cell")
    dashes = len(cells.spans(below))
    if dashes != len(cells.spans(document.plain[line])):
        return f"this header has {header}, and the line of dashes under it has {dashes}. Make them equal."
    return "this header does not start a table. Put an empty line above it, and a dash in each cell below."


def _locate(document: Document, source: object) -> tuple[range, tuple[str, ...], range]:
    headings = [heading for heading in document.headings if _TITLE.search(heading.text)]
    tables = {lines.start: lines for lines in document.tables}
    searched = range(0)
    for heading in headings:
        if heading.line in searched:
            continue
        searched = document.section(heading)
        headers = [
            line
            for line in searched
            if "|" in document.plain[line] and line not in document.inert and _is_header(document.plain[line])
        ]
        for line in headers:
            if line in tables:
                return tables[line], cells.columns(document.plain[line]), _own_section(document, line)
        if headers:
            raise TableError(source, headers[0], _broken_header(document, headers[0]))
    if headings:
        message = "expected a table with a Milestone and a Status column under this heading."
        raise TableError(source, headings[0].line, message)
    for line in document.inert:
        if document.plain[line].lstrip("> ").startswith("#") and _TITLE.search(document.plain[line]):
            message = f"the only Execution Status heading does not count: {document.why_inert(line)}."
            raise TableError(source, line, message)
    raise TableError(source, 0, "no heading contains 'Execution Status'. The milestone table goes under one.")


def _own_section(document: Document, line: int) -> range:
    """The section of the nearest Execution Status heading that holds `line`."""
    above = (h for h in reversed(document.headings) if h.line < line and _TITLE.search(h.text))
    return next(section for heading in above if line in (section := document.section(heading)))


@lru_cache(maxsize=4)  # a status reads the same playbook twice
def read_table(text: str, source: object) -> Table:
    """Whatever looks like a row or an owner is either in the result, or refused by its line."""
    try:
        document = scan(text)
    except blocks.TooLarge as error:
        raise TableError(source, error.line, f"the document passes {error.limit}. Shorten it.") from None
    lines, columns, section = _locate(document, source)
    for name in ("milestone", "status", "owner"):
        if columns.count(name) > 1:
            raise TableError(source, lines.start, f"two columns look like the {name.title()}. Rename one.")
    rows: dict[str, Row] = {}
    for line in lines[2:]:
        if "|" in document.plain[line] and any(cells.values(document.plain[line])):
            row = _row(document, line, columns, source)
            if rows.setdefault(row.key, row) is not row:
                raise TableError(source, line, f"two rows have the ID '{row.id}'. Rename one.")
    if stray := min(stray_rows.find(document, lines, section, rows), default=None):
        raise TableError(source, *stray)
    if not rows:
        raise TableError(source, lines.start, "the Execution Status table has no rows.")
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
        new = now.get(old.key)
        status = old.status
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
    head = document.lines[: after.lines.start]
    tail = document.lines[after.rows[-1].line + 1 :]
    return "".join([*head, table, *tail]), undone
