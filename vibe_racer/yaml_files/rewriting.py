"""Changing some keys of a YAML file, and no byte of the others."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.tag import Tag

from vibe_racer.errors import Problem
from vibe_racer.yaml_files import reading
from vibe_racer.yaml_files.tree import Entry, Fault, Node, Tree, line_end, line_start

# What no reader of YAML 1.1 or 1.2 takes for a number, a truth value or null, and a timestamp as we write it.
_SAFE_WITHOUT_QUOTES = re.compile(
    r"(?!(?:null|true|false|yes|no|on|off|y|n)$)[a-z_/].*|\d{4}-\d\d-\d\dT.*Z|\d\S* .*[a-z].*[^\dz]",
    re.I | re.ASCII,
)
# The emitter wants a tag for every value, even when it is told to write none.
_TAG = Tag(suffix="tag:yaml.org,2002:str")
_UNTAGGED = (True, True, True)
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


class Rewriter:
    """Rewrites the keys of a file that changed, and keeps its comments and unknown keys."""

    def __init__(self, text: str, source: object = "state.yml") -> None:
        self._source = source
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        self._text = text.removeprefix("\ufeff")
        ending = _LINE_BREAK.search(text)
        self._newline = ending[0] if ending else "\n"
        self._tree = self._read(self._text)

    def _read(self, text: str) -> Tree:
        try:
            tree = reading.read(text)
        except Fault as fault:
            raise Problem(f"{self._source}:{fault.line}: {fault}") from None
        if tree.root.kind != "mapping":
            raise Problem(f"{self._source}:1: the file should hold lines of the form `key: value`.")
        return tree

    def render(self, wanted: Mapping[str, Any], our_keys: Iterable[str]) -> str:
        """The file with these values. Those of `our_keys` that are not wanted are removed."""
        old = self._tree.root.entries
        new = dict(old)
        for key in our_keys:
            if key not in wanted:
                new.pop(key, None)
                continue
            value = _node(wanted[key])
            if key == "title" and value.kind == "text":
                value.style = '"'
            if key not in old or _meaning(old[key].value) != _meaning(value):
                new[key] = Entry(_node(key), value)
        if not self._edit_in_place(new):
            self._write_afresh(new)
        return self._bom + self._text

    def _edit_in_place(self, new: dict[str, Entry]) -> bool:
        """False where the keys do not stand alone: in JSON, or where an alias needs a value that changed."""
        root = self._tree.root
        if root.style or not root.entries:
            return False
        first = min(key.start for key, _ in root.entries.values())
        indent = " " * (first - line_start(self._text, first))
        text = self._text
        if added := {name: entry for name, entry in new.items() if name not in root.entries}:
            end = line_end(text, root.end)
            text = text[:end] + self._newline + indent + self._lines(added, indent) + text[end:]
        for name, entry in sorted(root.entries.items(), key=lambda item: -item[1].key.start):
            start = entry.key.start
            end = entry.value.end
            if name not in new:
                after = text[line_end(text, end) :].removeprefix("\r").removeprefix("\n")
                text = text[: line_start(text, start)] + after
            elif new[name] is not entry:
                lines = self._lines({name: new[name]}, indent)
                if self._newline in lines:  # after a block of text, a comment would become a part of it
                    if comment := text[end : line_end(text, end)].strip():
                        lines = comment + self._newline + indent + lines
                    end = line_end(text, end)
                text = text[:start] + lines + text[end:]
        with suppress(Fault):
            tree = reading.read(text)
            if _meaning(tree.root) == _meaning(Node("mapping", entries=new)):
                self._text = text
                self._tree = tree
                return True
        return False

    def _write_afresh(self, new: dict[str, Entry]) -> None:
        """Of the comments, only those above the first key survive this."""
        opening = re.match(r"(?:[ \t]*+(?:#[^\r\n]*+)?(?:\r\n|\r|\n))*+", self._text)
        assert opening is not None
        text = opening[0] + self._lines(new, "") + self._newline
        self._tree = self._read(text)
        self._text = text

    def _lines(self, entries: dict[str, Entry], indent: str) -> str:
        stream = [
            events.StreamStartEvent(),
            events.DocumentStartEvent(),
            *_events(Node("mapping", entries=entries)),
            events.DocumentEndEvent(),
            events.StreamEndEvent(),
        ]
        emitter = YAML(typ="base", pure=True)
        emitter.width = reading.MAX_CHARACTERS
        output = io.StringIO()
        emitter.emit(stream, output)
        # The reader takes a typed no-break space for a space. Here one can only stand in double quotes.
        text = output.getvalue().replace("\u00a0", "\\_")
        return (self._newline + indent).join(text.removesuffix("\n").split("\n"))


def _meaning(node: Node) -> Any:
    if node.kind == "mapping":
        return {key: _meaning(entry.value) for key, entry in node.entries.items()}
    if node.kind == "list":
        return [_meaning(item) for item in node.items]
    return node.data()


def _node(value: Any) -> Node:
    if isinstance(value, Mapping):
        entries = {str(key): Entry(_node(key), _node(inner)) for key, inner in value.items()}
        return Node("mapping", entries=entries)
    if isinstance(value, list | tuple):
        return Node("list", items=[_node(item) for item in value])
    if value is None:
        return Node("null", "null")
    if isinstance(value, float):
        return Node("text", re.sub(r"^(-?\d+)e", r"\1.0e", repr(value)))  # to YAML 1.1, `1e-06` is text
    if isinstance(value, int):
        return Node("text", str(value).lower())
    text = str(value).encode(errors="replace").decode()
    return Node("text", text, _style(text))


def _style(text: str) -> str:
    """The emitter adds quotes of its own where the punctuation needs them."""
    if text.isprintable() and _SAFE_WITHOUT_QUOTES.fullmatch(text):
        return ""
    is_whole_lines = text == text.strip() + "\n" and len(text) > 1
    if is_whole_lines and text.replace("\n", "").isprintable():
        return "|"
    return '"'


def _events(node: Node) -> Iterator[events.Event]:
    if node.kind == "mapping":
        yield events.MappingStartEvent(None, None, True, flow_style=False)
        for key, value in node.entries.values():
            yield from _events(key)
            yield from _events(value)
        yield events.MappingEndEvent()
    elif node.kind == "list":
        yield events.SequenceStartEvent(None, None, True, flow_style=False)
        for item in node.items:
            yield from _events(item)
        yield events.SequenceEndEvent()
    elif node.kind == "null":
        yield events.ScalarEvent(None, _TAG, _UNTAGGED, "null")
    else:
        is_bare = not node.style and not node.tag and node.text.isprintable()
        style = "" if is_bare else _style(node.text) or '"'
        yield events.ScalarEvent(None, _TAG, _UNTAGGED, str(node.text), style=style or None)
