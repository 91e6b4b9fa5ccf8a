"""A rough reading of languages with braces: enough to find where a block ends."""

import re
from dataclasses import dataclass

_COMMENT = r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
_DOUBLE = r'"(?:[^"\\\n]|\\.){0,5000}"'
_SINGLE = r"'(?:[^'\\\n]|\\.){0,5000}'"
_REGEX = r"(?<=[(,=:] )/(?:[^/\\\n]|\\.){1,300}/|(?<=[(,=:])/(?:[^/\\\n]|\\.){1,300}/"
_TOKEN = re.compile(rf"{_COMMENT}|{_DOUBLE}|{_SINGLE}|`(?:[^`\\]|\\.)*`?|{_REGEX}|[\w$]+|=>|\S", re.S)
# In Rust a lone apostrophe starts a lifetime, and a string may span lines.
_RUST_TOKEN = re.compile(
    rf"""{_COMMENT}|b?r(?P<fence>#*)".*?(?:"(?P=fence)|\Z)|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.\w*)'|\w+|\S""",
    re.S,
)
_CLOSER = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Tokens:
    words: list[str]
    spans: list[tuple[int, int]]
    closers: dict[int, int]  # for each opening bracket, the index of its partner

    def at(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def after(self, index: int) -> int:
        """The index after this token, or after the whole group that it opens."""
        return self.closers.get(index, index) + 1

    def item_end(self, index: int) -> int:
        """The index after the first block or semicolon from here on."""
        while self.at(index) not in ("{", ";", "}", ""):
            index = self.after(index)
        return min(self.after(index), len(self.words))


def read(text: str, *, is_rust: bool = False) -> Tokens:
    pattern = _RUST_TOKEN if is_rust else _TOKEN
    matches = [match for match in pattern.finditer(text) if not match["comment"]]
    words = [match[0] for match in matches]
    closers = {}
    opened: list[int] = []
    for index, word in enumerate(words):
        if word in _CLOSER:
            opened.append(index)
        elif opened and word == _CLOSER[words[opened[-1]]]:
            closers[opened.pop()] = index
    return Tokens(words, [match.span() for match in matches], closers)


def rust_test_spans(text: str) -> list[tuple[int, int]]:
    """Where the top-level items under #[cfg(test)] or #[test] are."""
    tokens = read(text, is_rust=True)
    spans = []
    index = 0
    while index < len(tokens.words):
        end = tokens.after(index)
        if tokens.at(index) == "#":
            attribute = "".join(tokens.words[index + 1 : tokens.after(index + 1)])
            if re.fullmatch(r"\[(?:cfg\(test\)|cfg\(all\(test,.*|(?:\w+::)?test)\]", attribute):
                end = tokens.item_end(index)
                spans.append((tokens.spans[index][0], tokens.spans[end - 1][1]))
        index = end
    return spans


def test_property_spans(text: str) -> list[tuple[int, int]]:
    """Where `test: { … }` is, which is Vitest's part of a Vite configuration."""
    tokens = read(text)
    for index in tokens.closers:
        if tokens.words[max(index - 2, 0) : index + 1] == ["test", ":", "{"]:
            return [(tokens.spans[index][0], tokens.spans[tokens.closers[index]][1])]
    return []
