"""Telling from a shell's output that a program is not installed."""

import re

_NOT_FOUND = re.compile(
    r"command not found: (\S+)"  # zsh
    r"|([^\s:]+): (?:command )?not found$"  # dash and bash
    r"|^(?:env|g?make(?:\[\d+\])?): ['‘]?([^\s:'’]+)['’]?: No such file or directory$",
    re.M,
)
_NO_MODULE = re.compile(r"python[\d.]*: No module named (\S+)$", re.M)
_SHELL_NOT_FOUND = 127


def missing_program(code: int, output: str) -> str | None:
    """A sentence that names it."""
    ending = "\n".join(line[-300:] for line in output.splitlines()[-20:])
    if module := _NO_MODULE.search(ending):
        return f"`{module[1]}` is not installed in the Python that ran it."
    found = _NOT_FOUND.search(ending)
    if found and (code == _SHELL_NOT_FOUND or re.search(r"\bsh: |\b127\b", ending)):
        return f"`{''.join(found.groups(''))}` is not installed, or not on PATH."
    return None
