"""Keeping text from users and agents inert where it is shown."""

import re

_CONTROL = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"(?P<span>(?<!`)`[^`\[<|]+`(?!`))|[\\`*\[\]<|]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    """Without escape sequences, or anything else that a terminal would act on."""
    return _CONTROL.sub("", text)


def one_line(text: str, limit: int = 300) -> str:
    line = printable(" ".join(text[: limit * 20].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that nothing in `text` can close."""
    fence = "~" * max([3, *(len(run) + 1 for run in re.findall(r"~{3,}", text))])
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"


def quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in fenced(text).split("\n"))


def escaped(text: str) -> str:
    """One line that a Markdown renderer shows as typed, except that a plain code span stays one."""
    return _MARKUP.sub(lambda found: found["span"] or f"\\{found[0]}", one_line(text, 2000))


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
