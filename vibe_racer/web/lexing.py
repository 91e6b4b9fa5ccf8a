"""Pygments, as a program of its own: JSON in, and one line of JSON out for each file.

Some of its patterns run for minutes on unlucky text, and nothing can interrupt one inside a process.
"""

import json
import re
import sys
from html import escape
from itertools import groupby

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

# The first that fits counts. The style sheet colours these classes.
_CLASSES = (
    (token.Comment, "c"),
    (token.String, "s"),
    (token.Number, "n"),
    (token.Keyword.Constant, "n"),
    (token.Keyword, "k"),
    (token.Operator.Word, "k"),
    (token.Name.Function, "f"),
    (token.Name.Class, "f"),
    (token.Name.Decorator, "f"),
    (token.Name.Tag, "k"),
    (token.Name.Builtin, "b"),
    (token.Name.Attribute, "b"),
    (token.Generic.Heading, "f"),
    (token.Generic.Subheading, "f"),
)
_TRIPLE_QUOTES = re.compile("\"{3}|'{3}")
_OPENING = re.compile(r"""(?:[ \t]*|[^\n"']*[=(] ?)[rbfu]{0,2}["']{3}[\w\\]""")
_FROM_THE_TOP = re.compile(r"@@ -[01](?:,\d+)? \+[01][, ]")


def _coloured(lexer: Lexer, texts: list[str]) -> list[str]:
    source = "\n".join(texts) + "\n"
    tokens = list(lexer.get_tokens(source))
    if "".join(value for _, value in tokens) != source:  # what is reviewed must be what is in the file
        return [escape(text) for text in texts]
    styles = {kind: next((name for of, name in _CLASSES if of in kind.split()), "") for kind in dict(tokens)}
    pieces = []
    for kind, value in tokens:
        parts = escape(value).split("\n")
        if style := styles[kind]:
            parts = [part and f'<span class="{style}">{part}</span>' for part in parts]
        pieces.append("\n".join(parts))
    return "".join(pieces).split("\n")[: len(texts)]


def _may_begin_inside(source: str) -> bool:
    """Whether a piece from the middle of a file may begin in a string or a comment of several lines."""
    if quotes := _TRIPLE_QUOTES.search(source):
        line_start = source.rfind("\n", 0, quotes.start()) + 1
        if not _OPENING.match(source, line_start):
            return True
    return "*/" in source.partition("/*")[0] or source.count("`") % 2 == 1


def colour(path: str, lines: list[tuple[str, str]]) -> list[str]:
    """The HTML of each line, which is given as its kind and its text."""
    html = [escape(text) for _, text in lines]
    try:
        lexer = get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        return html
    code = [n for n, (kind, _) in enumerate(lines) if kind != "note"]
    # Each side of each hunk is read alone: mixed, they are not a program.
    is_from_the_top = True
    for is_header, group in groupby(code, key=lambda n: lines[n][0] == "hunk"):
        hunk = list(group)
        if is_header:
            is_from_the_top = bool(_FROM_THE_TOP.match(lines[hunk[-1]][1]))
            continue
        for own in ("del", "add"):
            side = [n for n in hunk if lines[n][0] in (own, "same")]
            texts = [lines[n][1] for n in side]
            if not is_from_the_top and _may_begin_inside("\n".join(texts)):
                continue  # plain is better than wrong
            for n, text in zip(side, _coloured(lexer, texts), strict=True):
                html[n] = text
    return html


if __name__ == "__main__":
    for name, content in json.load(sys.stdin):
        print(json.dumps(colour(name, content)), flush=True)
