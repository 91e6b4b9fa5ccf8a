"""Markdown's tables, but without its rule that the cells past a table's last column are dropped."""

from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table


def _cells(row: str) -> list[str]:
    cells = escapedSplit(row.strip())
    if not cells[0]:
        cells.pop(0)
    if cells and not cells[-1]:
        cells.pop()
    return cells


def whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The last cell of a row takes the rest of its line, as where `str | None` was not escaped."""
    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    contents = []
    for token in state.tokens[first:]:
        if token.type == "inline":
            contents.append(token)
        elif token.type == "tr_close":
            last = contents[-1]
            assert last.map
            rest = _cells(getLine(state, last.map[0]))[len(contents) - 1 :]
            last.content = "|".join(rest).strip()
            contents = []
    return True
