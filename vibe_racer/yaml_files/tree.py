"""A YAML file as values that remember where and how they were typed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Location = Sequence[str | int]
NULLS = ("", "~", "null", "Null", "NULL")
_LINE_END = re.compile(r"[\r\n]|\Z")


class Fault(Exception):
    """A refusal that has its line, and still lacks the file's name."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Wrapped(str):
    """Text that YAML joined from several lines. A field that holds lists wants to know."""

    lines: list[str]


class Entry(NamedTuple):
    key: Node
    value: Node


@dataclass(slots=True)
class Node:
    kind: Literal["text", "null", "list", "mapping"]
    text: str = ""
    style: str = ""
    """The quote, `|` or `>` that opens a text, or the bracket that opens a collection."""
    start: int = 0
    end: int = 0
    tag: str | None = None
    is_alias: bool = False
    items: list[Node] = field(default_factory=list)
    entries: dict[str, Entry] = field(default_factory=dict)

    def data(self, *, keep_nulls: bool = False) -> Any:
        """Dicts, lists and text. A key with nothing after it is always left out."""
        if self.kind == "text":
            return self.text
        if self.kind == "null":
            return None
        if self.kind == "list":
            return [item.data(keep_nulls=keep_nulls) for item in self.items]
        return {
            key: value.data(keep_nulls=keep_nulls)
            for key, (_, value) in self.entries.items()
            if value.kind != "null" or (keep_nulls and value.text)
        }

    def walk(self, location: Location = ()) -> Iterator[tuple[Location, Node]]:
        """This node and those below it, each where it was typed and not where an alias repeats it."""
        if self.is_alias:
            return
        yield location, self
        for index, item in enumerate(self.items):
            yield from item.walk((*location, index))
        for key, entry in self.entries.items():
            yield from entry.value.walk((*location, key))


def line_at(text: str, position: int) -> int:
    return len(re.findall(r"\r\n|\r|\n", text[:position])) + 1


def line_start(text: str, position: int) -> int:
    start = text.rfind("\n", 0, position) + 1
    return max(start, text.rfind("\r", start, position) + 1)


def line_end(text: str, position: int) -> int:
    end = _LINE_END.search(text, position)
    assert end is not None
    return end.start()


@dataclass(frozen=True)
class Tree:
    text: str
    root: Node

    def fault(self, node: Node, message: str) -> Fault:
        return Fault(line_at(self.text, node.start), message)

    def follow(self, location: Location) -> tuple[list[str | int], int, Node]:
        """The parts of `location` that the file has, and the position and value of the last of them.

        pydantic adds parts of its own, such as the member of a union, and those are passed over.
        """
        found: list[str | int] = []
        position = 0
        node = self.root
        for part in location:
            if isinstance(part, int) and 0 <= part < len(node.items):
                node = node.items[part]
                position = node.start
            elif isinstance(part, str) and part in node.entries:
                key, node = node.entries[part]
                position = key.start
            else:
                continue
            found.append(part)
        return found, position, node

    def line_of(self, location: Location) -> int:
        _, position, _ = self.follow(location)
        return line_at(self.text, position)
