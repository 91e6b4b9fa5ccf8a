"""What the source of a test says: whether it asserts anything, and which names it uses."""

import posixpath
import re

from vibe_racer.evidence.sources import braces, python
from vibe_racer.evidence.sources.source import TestSource, sources_of

__all__ = ["TestSource", "fresh_names", "lost_examples", "sources_of", "tests_in"]

_MAX_BYTES = 1024 * 1024
_DEFINITION = re.compile(
    r"\b(?:def|class|function\*?|fn|struct|enum|trait|type|interface|fun|func(?: \([^)]*\))?) +([\w$]+)"
    r"|^(?:export |pub )?(?:const|let|var|static) +([\w$]+)|\bexports\.([\w$]+) *="
    r"|^([A-Za-z_]\w*)(?: *:[^=]+)? *=(?!=)|^\s+([A-Z]\w*)\b(?:\s*=|\s+[\w*\[\].]+$|,$)"
    r"|^\s+(?:[\w<>\[\]]+ )*(?!if|for|while|switch|catch)([\w$]+) ?\([^()]*\)[^(){};]*\{|^\s+pub (\w+):"
)
_EXPORT_LIST = re.compile(r"(?:exports *= *|export +)\{([^}]*)\}|^from \S+ import (\([^)]*\)|.*)", re.M)


def tests_in(path: str, data: bytes | None, helpers: list[bytes]) -> list[TestSource]:
    """The tests of one file. `helpers` are Python files whose fixtures and functions they may use."""
    if data is None or len(data) > _MAX_BYTES:
        return []
    if path.endswith(".py"):
        return python.tests_in(path, data, helpers)
    if re.search(r"\.(?:[cm]?[jt]sx?|go|rs|java|kt)$", path):
        return braces.tests_in(path, data.decode(errors="replace"))
    return []


def lost_examples(path: str, before: bytes | None, after: bytes | None) -> list[str]:
    """The functions and classes whose docstring had a doctest example that is no longer in the file."""
    if not path.endswith(".py") or b">>>" not in (before or b""):
        return []
    kept = {example for _, example in python.examples(after or b"")}
    return sorted({name for name, example in python.examples(before or b"") if example not in kept})


def fresh_names(path: str, before: bytes | None, after: bytes | None) -> set[str]:
    """What a source file defines that it did not before, or did with another signature."""
    if after is None:
        return set()
    names = {name for name, _ in _definitions(path, after) - _definitions(path, before or b"")}
    if before is None:
        folder, file = posixpath.split(path)
        stem = file.partition(".")[0]
        if stem in ("__init__", "index", "mod"):
            stem = posixpath.basename(folder)
        names.add(stem)
    return {name for name in names if not name.startswith("__")}


def _definitions(path: str, data: bytes) -> set[tuple[str, str]]:
    text = data[:_MAX_BYTES].decode(errors="replace")
    # Only a compiler refuses a whole file of tests over a signature.
    is_compiled = bool(re.search(r"\.(?:tsx?|go|rs|java|kt)$", path))
    found = set()
    for line in text.splitlines():
        if match := _DEFINITION.search(re.sub(r"\s+", " ", line[:300])):
            signature = line.partition("{")[0] if is_compiled else ""
            found.add((match[match.lastindex or 0], signature))
    for exported, imported in _EXPORT_LIST.findall(text):
        if exported or path.endswith("__init__.py"):
            found.update((name, "exported") for name in re.findall(r"[\w$]+", exported or imported))
    return found
