"""Why a model refused a file, in the words of the person who typed it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, get_args
lazy from difflib import get_close_matches  # only a mistake pays for this import

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from vibe_racer.text import one_line
from vibe_racer.yaml_files.models import Invalid
from vibe_racer.yaml_files.syntax import QUOTE_IT
from vibe_racer.yaml_files.tree import Fault, Location, Node, Tree

_EXPECTED = {
    "int_parsing": "a whole number in plain digits, such as 1000",
    "int_type": "a whole number",
    "float_parsing": "a number in plain digits, with no unit or comma, such as 1000 or 2.5",
    "float_type": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "list_type": "a list, with each item on its own line after `- `",
    "dict_type": "lines of the form `key: value`",
    "model_type": "lines of the form `key: value`",
    "model_attributes_type": "lines of the form `key: value`",
    "string_pattern_mismatch": "a short name of letters, digits, `_` and `-`",
}
_BOUNDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}


def suggestion(word: str, choices: Iterable[str]) -> str:
    close = get_close_matches(word, [choice for choice in choices if choice != word], n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def explain(model: type[BaseModel], error: ValidationError, tree: Tree) -> Fault:
    # A misspelt key also makes a required one go missing; the spelling is the cause.
    first = min(error.errors(), key=lambda e: (e["type"] != "extra_forbidden", -len(e["loc"])))
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, Invalid):
        return Fault(tree.line_of((*first["loc"], *cause.location)), str(cause))
    location, _, node = tree.follow(first["loc"])
    if first["type"] == "extra_forbidden":
        message = _unknown_key(model, location or first["loc"], tree)
    elif first["type"] == "missing":
        message = _missing_key(str(first["loc"][-1]), node)
    else:
        message = _wrong_value(_dotted(location) or "the file", first, node)
    return Fault(tree.line_of(location), message)


def _dotted(location: Location) -> str:
    return ".".join(part for part in location if isinstance(part, str))


def _unknown_key(model: type[BaseModel], location: Location, tree: Tree) -> str:
    key = str(location[-1])
    parent = _dotted(location[:-1])
    known = list(_keys(model, ()))
    homes = [_dotted(path[:-1]) for path in known if path[-1] == key]
    if parent in homes:  # another member of a union has it
        return f"the key '{key}' does not apply to this kind of entry. Remove it, or check `kind`."
    if "" in homes:
        return f"the key '{key}' does not belong under `{parent}:`. Move it to the start of its line."
    if homes:
        return f"the key '{key}' belongs under `{homes[0]}:`. Put it there, and indent it."
    if dotted := next((path for path in known if _dotted(path) == key), None):
        return f"write '{key}' on two lines: `{dotted[-2]}:`, and below it an indented `{dotted[-1]}:`."
    beside = [path[-1] for path in known if _dotted(path[:-1]) == parent]
    hint = suggestion(key.lower(), beside) or suggestion(key, [path[-1] for path in known])
    if key.lower() in beside:
        hint = f" Did you mean '{key.lower()}'?"
    if not hint and (above := _empty_key_above(tree, location)):
        hint = f" If it belongs under `{above}:`, indent it."
    return f"unknown key '{one_line(key, 60)}'.{hint}"


def _empty_key_above(tree: Tree, location: Location) -> str | None:
    _, _, parent = tree.follow(location[:-1])
    for above, key in pairwise(parent.entries):
        if key == location[-1] and parent.entries[above].value.kind == "null":
            return above
    return None


def _keys(kind: Any, parent: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """The path of every key that `kind` allows."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            path = (*parent, field.alias or name)
            yield path
            yield from _keys(field.annotation, path)
    for argument in get_args(kind):
        yield from _keys(argument, parent)


def _missing_key(key: str, node: Node) -> str:
    if node.kind == "null" and node.text:
        return f"the key '{key}' is missing: YAML takes `{node.text}` for no value. {QUOTE_IT}"
    return f"the key '{key}' is missing."


def _wrong_value(name: str, error: ErrorDetails, node: Node) -> str:
    details = error.get("ctx", {})
    found = f", not '{one_line(node.text, 60)}'" if node.kind == "text" else ""
    if error["type"] == "string_type":
        return f"{name}: {_not_text(node)}"
    if error["type"] in _EXPECTED:
        return f"{name} should hold {_EXPECTED[error['type']]}{found}."
    if error["type"] == "literal_error":
        return f"{name} should be {details['expected']}{found}."
    if error["type"] == "too_short":
        return f"{name} is empty, and needs at least one item."
    if error["type"] == "too_long":
        return f"{name} has too many items: the most is {details['max_length']}."
    for bound, words in _BOUNDS.items():
        if bound in details:
            return f"{name} should be {words} {details[bound]:g}{found}."
    return f"{name}: {details.get('error') or error['msg']}."


def _not_text(node: Node) -> str:
    if node.kind == "null":
        return f"this item has no value. Remove it. {QUOTE_IT}"
    if node.style:
        return f"YAML takes the `{node.style}` that begins this value for its own. {QUOTE_IT}"
    if node.kind == "list":
        return "this should be one value, not a list. For several lines of text, put `|` after the colon."
    return f"YAML takes the `:` in this for the end of a key. {QUOTE_IT} If it is a key, indent it less."
