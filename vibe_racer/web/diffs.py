"""A task's changes as a page shows them, within limits that keep any diff quick."""

from dataclasses import dataclass
from urllib.parse import quote

from markupsafe import Markup

from vibe_racer import secrets
from vibe_racer.operations import changes
from vibe_racer.operations.changes import FileDiff
from vibe_racer.tasks.task import Task
from vibe_racer.web import colours, patches


@dataclass(frozen=True)
class Limits:
    lines_each: int
    lines_in_all: int
    bytes_each: int
    bytes_in_all: int


_ALL_FILES = Limits(6000, 10_000, 500_000, 1_000_000)
_ONE_FILE = Limits(30_000, 30_000, 3_000_000, 3_000_000)
_MAX_FILES = 1000


@dataclass(frozen=True)
class File:
    path: str
    added: int
    removed: int
    is_cut: bool
    is_secret: bool
    html: Markup
    colour_key: str | None
    """By which the browser asks for its colours, unless it has them."""

    @property
    def in_address(self) -> str:
        return quote(self.path, errors="replace")


@dataclass(frozen=True)
class Diff:
    version: str
    only: str | None
    files: list[File]
    count: int
    added: int
    removed: int

    @property
    def unlisted(self) -> int:
        return self.count - len(self.files)


def version(task: Task) -> str:
    """It changes with the code, committed or not."""
    return changes.ends(task)[-1]


def _within(files: list[FileDiff], limits: Limits) -> list[str]:
    """The part of each patch that is shown. Small files go first, so that a huge one hides no others."""
    texts = [""] * len(files)
    room = limits.lines_in_all
    for index, file in sorted(enumerate(files), key=lambda pair: len(pair[1].patch)):
        if room > 0 and not secrets.is_secret_file(file.path):
            count = min(limits.lines_each, room)
            *lines, rest = file.patch.split("\n", count)
            texts[index] = file.patch.removesuffix(rest)
            room -= len(lines)
    return texts


def of(task: Task, only: str | None = None) -> Diff:
    limits = _ONE_FILE if only else _ALL_FILES
    ends = changes.ends(task)
    everything = changes.by_file(task, limits.bytes_each, limits.bytes_in_all, only, ends)
    listed = everything[:_MAX_FILES]
    texts = _within(listed, limits)
    parsed = colours.shown([(file.path, text) for file, text in zip(listed, texts, strict=True)])
    files = []
    for file, text, patch in zip(listed, texts, parsed, strict=True):
        is_secret = secrets.is_secret_file(file.path)
        is_cut = not is_secret and (file.is_cut or text != file.patch)
        html = patches.as_html(patch.lines, patch.coloured)
        key = patch.key if patch.coloured is None else None
        files.append(File(file.path, file.added, file.removed, is_cut, is_secret, html, key))
    added = sum(file.added for file in everything)
    removed = sum(file.removed for file in everything)
    return Diff(ends[-1], only, files, len(everything), added, removed)
