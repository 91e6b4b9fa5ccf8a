"""Markdown's block structure, within limits that keep any document quick to read or to refuse."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from vibe_racer.errors import Problem

MAX_LINES = 300_000
MAX_BLOCKS = 60_000
MAX_PIPES = 200_000
MAX_DEPTH = 20
# A list and its item are a level each to the parser.
_MAX_LEVEL = 2 * MAX_DEPTH
# The parser looks at a line again for each quote or list around it, so the two limits would multiply.
_MAX_LOOKS = 4 * MAX_LINES
_TOO_MANY_BLOCKS = f"the limit of {MAX_BLOCKS:,} headings, list items, quotes and table cells"
_COUNTED = {"heading_open", "list_item_open", "blockquote_open", "th_open", "td_open"}


class TooLarge(Problem):
    def __init__(self, source: object, line: int, limit: str) -> None:
        super().__init__(f"{source}:{line + 1}: the document passes {limit}. Shorten it.")
        self.line = line
        self.limit = limit


UNNAMED = "Markdown text"


def require_size(text: str) -> None:
    """What can be counted without reading the text."""
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise TooLarge(UNNAMED, MAX_LINES, f"the limit of {MAX_LINES:,} lines")
    # One row of a table is read in one go, however many cells it has.
    if text.count("|") > MAX_PIPES:
        line = text.count("\n", 0, len(text) - len(text.split("|", MAX_PIPES)[-1]))
        raise TooLarge(UNNAMED, line, f"the limit of {MAX_PIPES:,} pipe characters")


def _watch(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """A rule that matches nothing. The parser tries it first, at each block and at each line within one."""
    progress = state.env
    for token in state.tokens[progress["tokens"] :]:
        progress["blocks"] += token.type in _COUNTED
    progress["tokens"] = len(state.tokens)
    progress["looks"] += 1
    if progress["blocks"] > MAX_BLOCKS:
        raise TooLarge(UNNAMED, line, _TOO_MANY_BLOCKS)
    if state.level > _MAX_LEVEL:
        raise TooLarge(
            UNNAMED, line, f"the limit of {MAX_DEPTH} lists, or {_MAX_LEVEL} quotes, in each other"
        )
    if progress["looks"] > _MAX_LOOKS:
        raise TooLarge(UNNAMED, line, f"the limit of {MAX_LINES:,} lines, with nested ones counted again")
    return False


# At its own nesting limit the parser silently skips the rest of the document, so ours must come first.
_PARSER = MarkdownIt("commonmark", {"maxNesting": _MAX_LEVEL + 10}).enable("table")
# People indent checkboxes, so indentation must not make code. Only block structure is needed.
_PARSER.disable(["code", "reference", "inline", "text_join"])
_PARSER.block.ruler.before("table", "limits", _watch, {"alt": ["paragraph", "blockquote", "list"]})


def parse(lines: list[str]) -> list[Token]:
    return _PARSER.parse("\n".join(lines) + "\n", {"tokens": 0, "blocks": 0, "looks": 0})
