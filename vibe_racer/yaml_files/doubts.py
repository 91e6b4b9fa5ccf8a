"""Valid YAML that does not say what its author typed. It is refused, with the way to write it."""

import re
from itertools import pairwise
from typing import Any

from pydantic import BaseModel

from vibe_racer.text import one_line
from vibe_racer.yaml_files.models import Strict
from vibe_racer.yaml_files.syntax import QUOTE_IT
from vibe_racer.yaml_files.tree import Location, Node, Tree

_HARMLESS_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|timestamp|seq|map)")
_COMMENT = re.compile(r"(?P<gap>[ \t]+)#(?P<words>[^\r\n]*)")
_QUOTED = re.compile(r"""\\.|"(?:[^"\\]|\\.)*+"|(?<=\w)'(?=\w|\s|$)|'[^']*+'|`[^`]*+`""")
_OPTION_WITH_VALUE = re.compile(r"\s--?[\w-]+[ =][^\s-]\S*$")
_COLON = re.compile(r"\s*:")
_UNREAD = sentinel("_UNREAD")


def require_whole_values(tree: Tree, model: type[BaseModel]) -> None:
    """Refuse a value of which YAML took a part for its own punctuation."""
    is_typed = issubclass(model, Strict)  # in a file that we write, an escape is meant as one
    for location, node in tree.root.walk():
        if not is_typed and location and location[0] not in model.model_fields:
            continue
        if node.tag and not _HARMLESS_TAG.fullmatch(node.tag):
            raise tree.fault(node, f"YAML drops the `!` that begins this value. {QUOTE_IT}")
        if node.style == "{":
            _require_colons(tree, node)
        if not is_typed:
            continue
        if node.style == "[":
            _require_true_commas(tree, node)
        if node.style == '"' and re.search("[\x00\a\b\v\f]", node.text):
            raise tree.fault(node, "inside double quotes YAML takes `\\` for an escape. Use single quotes.")
        if not node.style and re.fullmatch("[“„‘][^“”‘]*[”“’]", node.text):
            raise tree.fault(node, "these curly quotes would be a part of the value. Use straight ones.")


def _require_colons(tree: Tree, mapping: Node) -> None:
    """`{task_usd: 1,000}` is the value 1, and a key `000`."""
    for key, _ in mapping.entries.values():
        if _COLON.match(tree.text, key.end):
            continue
        if len(mapping.entries) == 1:
            message = f"inside braces YAML expects `key: value`, with a space after the colon. {QUOTE_IT}"
        else:
            message = (
                f"inside braces a comma ends the value, and '{one_line(key.text, 40)}' is left over. "
                "Write a number without commas, and put text in quotes."
            )
        raise tree.fault(key, message)


def _require_true_commas(tree: Tree, items: Node) -> None:
    """`[ruff check --select E,F]` is two commands."""
    for item, following in pairwise(items.items):
        if item.kind != "text" or item.style:
            continue
        is_tight = following.start == item.end + 1
        if _is_left_open(item.text) or (is_tight and _OPTION_WITH_VALUE.search(item.text)):
            message = f"inside brackets the comma after '{one_line(item.text, 40)}' ends the item."
            raise tree.fault(item, f"{message} Put each item in quotes, or on its own line after `- `.")


def _is_left_open(text: str) -> bool:
    """Whether `text` stops inside a quotation or a parenthesis."""
    rest = _QUOTED.sub("", text)
    return any(quote in rest for quote in "\"'`") or rest.count("(") > rest.count(")")


def require_true_comments(tree: Tree, result: BaseModel) -> None:
    """Refuse a `#` that YAML took for a comment, where it reads as more of the text."""
    values = None
    for location, node in tree.root.walk():
        if node.style or node.kind not in ("text", "null"):
            continue
        if not (comment := _COMMENT.match(tree.text, node.end)):
            continue
        is_cut = _is_surely_cut(node.text, comment)
        is_prose = " " in node.text and comment["gap"] == " " and comment["words"][:1].isalpha()
        if not (is_cut or is_prose):
            continue
        values = values or result.model_dump(by_alias=True)
        value = _value_at(values, location)
        # After a number, or after a command, `#word` is a comment to its author and to a shell too.
        is_text = isinstance(value, str) and not isinstance(location[-1], int)
        if is_text or (is_cut and not isinstance(value, int | float) and value is not _UNREAD):
            shown = one_line(comment[0], 40)
            raise tree.fault(
                node,
                f"YAML takes '{shown}' for a comment, and drops it. {QUOTE_IT} "
                "If it is a comment, put two spaces before the `#` and one after it.",
            )


def _is_surely_cut(text: str, comment: re.Match[str]) -> bool:
    if _is_left_open(text) and not _is_left_open(text + comment[0]):
        return True
    if comment["gap"] == " " and re.match(r"\d| ?\{", comment["words"]):
        return True
    return comment["words"].startswith("{")


def _value_at(values: Any, location: Location) -> Any:
    """What the model made of the value at `location`."""
    for part in location:
        try:
            values = values[part]
        except LookupError, TypeError:
            return _UNREAD
    return values
