"""A diff, file by file, within limits; or whole, through the user's pager."""

import heapq
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vibe_racer.git.repo import PLAIN_DIFF, Repo


@dataclass(frozen=True)
class FileDiff:
    path: str
    added: int
    removed: int
    old_path: str | None = None
    """Where it was, if it has moved."""
    is_binary: bool = False
    patch: str = ""
    """In git's own form, with the lines of its header."""
    is_cut: bool = True
    """The patch is only the beginning, or is left out."""


def _listed(repo: Repo, what: list[str]) -> Iterator[FileDiff]:
    fields = iter(repo.names("diff-tree", "-r", "-z", "-M", "--numstat", *what))
    for field in fields:
        added, removed, path = field.split("\t", 2)
        old_path = None if path else next(fields)
        if added == "-":
            yield FileDiff(path or next(fields), 0, 0, old_path, is_binary=True)
        else:
            yield FileDiff(path or next(fields), int(added), int(removed), old_path)


def _patches(repo: Repo, what: list[str], limit: int) -> Iterator[tuple[bytes, bool]]:
    """The beginning of each file's patch, and whether there was more."""
    lines: list[bytes] = []
    size = 0
    for line in repo.stream("diff-tree", "-r", "-p", "-M", *PLAIN_DIFF, *what):
        # A file that becomes a link has two patches, under the same first line.
        if line.startswith(b"diff --git ") and lines and line != lines[0]:
            yield b"".join(lines), size > limit
            lines = []
            size = 0
        size += len(line)
        if size <= limit or not lines:
            lines.append(line)
    if lines:
        yield b"".join(lines), size > limit


def by_file(repo: Repo, what: list[str], bytes_each: int, bytes_in_all: int) -> list[FileDiff]:
    """`what` is two trees, and then any paths. Every file is listed, with its line counts."""
    files = list(_listed(repo, what))
    kept: list[tuple[int, int, bytes, bool]] = []  # a heap, with the largest on top
    room = bytes_in_all
    for index, (patch, is_cut) in enumerate(_patches(repo, what, bytes_each)):
        heapq.heappush(kept, (-len(patch), index, patch, is_cut))
        room -= len(patch)
        while room < 0:  # the largest goes, so that it hides no small file
            room += len(heapq.heappop(kept)[2])
    for _, index, patch, is_cut in kept:
        files[index] = replace(files[index], patch=patch.decode(errors="replace"), is_cut=is_cut)
    return files


def page(repo: Repo, what: list[str], options: list[str]) -> int:
    """As the user's own `git diff` shows it, with their pager and colours. Returns its exit code."""
    return subprocess.run(
        ["git", "diff", *options, *what], cwd=repo.top, env=os.environ | repo.env
    ).returncode
