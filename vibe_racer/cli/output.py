"""Plain messages. Whatever they hold is printed as text."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click
lazy from rich.console import Console

from vibe_racer.text import printable

START = Path(os.path.realpath(os.curdir)) if os.path.exists(os.curdir) else Path("/")  # noqa: PTH110
"""Where the command was given. The process itself may move to the server's folder."""


def say(text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False) -> None:
    plain = False if os.environ.get("NO_COLOR") else None
    try:
        click.secho(printable(text), fg=colour, bold=bold or None, err=err, color=plain)
    except BrokenPipeError:
        discard_rest(sys.stderr if err else sys.stdout)


def discard_rest(stream: TextIO) -> None:
    """For a stream whose reader has left, as `| head` does. A drive goes on without it.

    What is still in its buffer would otherwise fail again at exit, and Python would print that.
    """
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def problem(text: str) -> None:
    say(text, "red", err=True)


def near(path: Path) -> str:
    return str(path.relative_to(START) if path.is_relative_to(START) else path)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


@contextmanager
def spinner(text: str) -> Iterator[None]:
    if not sys.stderr.isatty():
        say(text, err=True)
        yield
        return
    with Console(stderr=True).status(text):
        yield
