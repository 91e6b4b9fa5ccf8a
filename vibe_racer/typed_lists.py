"""Lists as people type them in YAML. Two items are never read as one, and every command counts."""

import re
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from vibe_racer.yaml_files import Invalid, Wrapped

_ONE_EACH = "Put each on its own line, after `- `."
_QUOTED = r"""\\.|"(?:[^"\\]|\\.)*+"|'[^']*+'"""
_QUOTED_OR_COMMENT = re.compile(rf"{_QUOTED}|(?<!\S)#[^\n]*", re.S)
_GOES_ON = re.compile(r"(&&|\|)[ \t]*+\n")
_STOPS_AT_FAILURE = re.compile(r"set\s+(-\w*e|.*-o\s+errexit)")
_COMPOUND = re.compile(r"[;(){}]|<<|\|\||&\s*$|^(if|for|while|until|case|function|set|exit|exec|trap)\b")
_CONDITION = re.compile(r"(if|elif|while|until|test|\[\[?)\s")


def as_list(value: Any) -> Any:
    """One value stands for a list of one."""
    if isinstance(value, list):
        return value
    if isinstance(value, str) and ", " in _QUOTED_OR_COMMENT.sub("", value) and not _COMPOUND.search(value):
        raise Invalid(f"a comma does not separate items here. {_ONE_EACH}")
    return [value]


def _without_bullet(text: str) -> str:
    if re.match(r"[•–—*+] |-", text):
        raise Invalid("an item of a list begins with a plain dash and a space: `- `.")
    return text


def _one_word(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if isinstance(value, Wrapped) or "\n" in value.strip():
        raise Invalid(f"these lines would be read as one item. {_ONE_EACH}")
    return _without_bullet(value.strip())


def _one_host(host: str) -> str:
    if re.search(r"[\s,]", host):
        raise Invalid(f"'{host}' would be read as one host. {_ONE_EACH}")
    return host


def _one_command(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if isinstance(value, Wrapped) and not all(_is_continued(*pair) for pair in pairwise(value.lines)):
        raise Invalid(
            f"these lines would be joined into one command. If they are several: {_ONE_EACH.lower()} "
            "For one long command, write `- |` above it and end each unfinished line with `\\`."
        )
    if not value.strip():
        raise Invalid("this command is empty, and would always pass. Remove it.")
    return _stopping_at_failure(_without_bullet(value))


def _is_continued(line: str, following: str) -> bool:
    """Whether the second line cannot be a command of its own."""
    if line.endswith("\\"):  # once the lines are joined, it escapes a space
        return False
    return line.endswith(("&&", "|")) or bool(re.match(r"&&|\||--?\w", following))


def _statements(script: str) -> list[str]:
    """The script's logical lines, with each quotation shortened to one letter and without comments."""
    bare = _QUOTED_OR_COMMENT.sub(lambda found: "" if found[0].startswith("#") else "q", script)
    return [line.strip() for line in _GOES_ON.sub(r"\1 ", bare).split("\n") if line.strip()]


def _stopping_at_failure(script: str) -> str:
    """A shell reports only its last command, so a script of several must be made to stop at a failure."""
    statements = _statements(script)
    if len(statements) < 2:
        return script
    if _STOPS_AT_FAILURE.match(statements[0]):
        _require_no_ignored_failure(statements)
        return script
    lines = [line.strip() for line in script.split("\n") if _statements(line)]
    is_plain = len(lines) == len(statements) and not any(map(_COMPOUND.search, statements))
    if is_plain and not any(" #" in line for line in lines):
        return " && ".join(lines)
    raise Invalid(
        "only the last line of this script would decide whether it passed. "
        "Make `set -e` its first line, or give each command its own `- `."
    )


def _require_no_ignored_failure(statements: list[str]) -> None:
    for statement in statements[:-1]:
        if "<<" in statement:  # what follows may be another language
            return
        is_ignored = statement.startswith("! ") or "&&" in statement
        if is_ignored and "||" not in statement and not _CONDITION.match(statement):
            raise Invalid(
                "`set -e` does not stop this script at a line that has `&&` or begins with `!`. "
                "End each such line with `|| exit 1`."
            )


Word = Annotated[str, BeforeValidator(_one_word)]
Words = Annotated[list[Word], BeforeValidator(as_list)]
Hosts = Annotated[list[Annotated[Word, AfterValidator(_one_host)]], BeforeValidator(as_list)]
CommandLines = Annotated[list[Annotated[str, BeforeValidator(_one_command)]], BeforeValidator(as_list)]
