"""The one YAML reader: libyaml's events, gathered into a tree within our limits.

The library's own loader cannot be given limits. It recurses in C, so deep nesting is a segmentation
fault, and it lets a few aliases stand for billions of values.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from vibe_racer.yaml_files import syntax
from vibe_racer.yaml_files.tree import NULLS, Entry, Fault, Node, Tree, Wrapped, line_at

MAX_DEPTH = 50
MAX_VALUES = 100_000
MAX_CHARACTERS = 10_000_000
_INNER_COLON = re.compile(r"""(?<=[^\s"']):(?=[^\s,\[\]{}])""")
_COLON_STAND_IN = "\U0010fffd"


def read(text: str) -> Tree:
    """Positions in the tree count from after the BOM."""
    text = text.removeprefix("\ufeff").replace("\u00a0", " ")
    try:
        try:
            return Tree(text, _Builder(text).build())
        except YAMLError as error:
            if getattr(error, "problem", "") != "found unexpected ':'":
                raise
            # This libyaml is older than the rule that allows `[npm run test:db]`.
            return Tree(text, _Builder(text, hide_colons=True).build())
    except (YAMLError, UnicodeError) as error:
        raise syntax.explain(text, error) from None


@dataclass(frozen=True)
class _Anchored:
    """A node with an anchor, and what each alias of it adds to the file."""

    node: Node
    values: int
    characters: int
    depth: int


class _Builder:
    def __init__(self, text: str, *, hide_colons: bool = False) -> None:
        self._text = text
        self._hide_colons = hide_colons
        if hide_colons:
            text = _INNER_COLON.sub(_COLON_STAND_IN, text)
        self._events = YAML(typ="base").parse(text)
        self._anchors: dict[str, _Anchored] = {}
        self._values = 0
        self._characters = 0
        self._deepest = 0

    def build(self) -> Node:
        root = Node("mapping")
        for event in self._events:
            if not isinstance(event, events.DocumentStartEvent):
                continue
            document = self._node(next(self._events), 0)
            if document.kind == "null":
                continue
            if root.end:
                message = "`---` starts a second document here, and only one is read. Remove it."
                raise self._fault(event.start_mark.index, message)
            root = document
        return root

    def _fault(self, position: int, message: str) -> Fault:
        return Fault(line_at(self._text, position), message)

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            message = f"this is nested deeper than the limit of {MAX_DEPTH} levels."
        elif self._values > MAX_VALUES:
            message = f"the file passes the limit of {MAX_VALUES:,} keys and values, with aliases expanded."
        elif self._characters > MAX_CHARACTERS:
            message = f"the file passes the limit of {MAX_CHARACTERS:,} characters, with aliases expanded."
        else:
            return
        raise self._fault(event.start_mark.index, message)

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        if event.anchor is None:
            return self._value(event, depth)
        values_before = self._values
        characters_before = self._characters
        deepest_before = self._deepest
        self._deepest = depth
        node = self._value(event, depth)
        self._anchors[event.anchor] = _Anchored(
            node, self._values - values_before, self._characters - characters_before, self._deepest - depth
        )
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        if not (anchored := self._anchors.get(event.anchor)):
            message = f"YAML takes `*{event.anchor}` for an alias, and no `&{event.anchor}` is complete above"
            raise self._fault(event.start_mark.index, f"{message}. If it is text, put it in quotes.")
        self._count(event, anchored.values, anchored.characters, depth + anchored.depth)
        return replace(anchored.node, start=event.start_mark.index, end=event.end_mark.index, is_alias=True)

    def _value(self, event: Any, depth: int) -> Node:
        node = Node("text", start=event.start_mark.index, end=event.end_mark.index, tag=event.tag)
        if isinstance(event, events.ScalarEvent):
            self._count(event, 1, len(event.value), depth)
            self._fill_text(node, event)
            return node
        self._count(event, 1, 0, depth + 1)
        children = []
        while not isinstance(inner := next(self._events), events.CollectionEndEvent):
            children.append(self._node(inner, depth + 1))
        # The library ends an indented collection at the next key, past the comments that belong to that key.
        node.end = inner.end_mark.index if event.flow_style else children[-1].end
        if isinstance(event, events.SequenceStartEvent):
            self._fill_list(node, children)
        else:
            self._fill_mapping(node, children)
        if event.flow_style:
            node.style = "[" if node.kind == "list" else "{"
        return node

    def _fill_text(self, node: Node, event: Any) -> None:
        node.text = event.value
        node.style = event.style or ""
        if self._hide_colons:
            node.text = node.text.replace(_COLON_STAND_IN, ":")
        if not node.style and node.text in NULLS and node.tag != "tag:yaml.org,2002:str":
            node.kind = "null"
        typed = self._text[node.start : node.end].rstrip()
        node.end = node.start + len(typed)
        if node.style == "|" or not ("\n" in typed or "\r" in typed):
            return
        lines = [line.strip() for line in typed.splitlines() if line.strip()]
        if node.style == ">":
            del lines[0]
        if len(lines) > 1:
            node.text = wrapped = Wrapped(node.text)
            wrapped.lines = lines

    def _fill_list(self, node: Node, items: list[Node]) -> None:
        node.kind = "list"
        node.items = items
        for item in items:
            if item.text == "~":  # in a list of paths it is the home folder
                item.kind = "text"

    def _fill_mapping(self, node: Node, children: list[Node]) -> None:
        node.kind = "mapping"
        merged: list[Node] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if key.kind in ("list", "mapping"):
                raise self._fault(key.start, f"YAML takes these brackets for its own. {syntax.QUOTE_IT}")
            if key.text == "<<" and not key.style:
                merged += value.items or [value]
            elif key.text in node.entries:
                first = line_at(self._text, node.entries[key.text].key.start)
                message = f"the key '{key.text}' is a duplicate of the one at line {first}. Keep one."
                raise self._fault(key.start, message)
            else:
                node.entries[key.text] = Entry(key, value)
        for other in merged:
            if other.kind != "mapping":
                raise self._fault(other.start, "`<<` can only merge lines of the form `key: value`.")
            for name, entry in other.entries.items():
                node.entries.setdefault(name, entry)
