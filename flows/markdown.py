"""The Markdown of a run's page."""

import re

from vibe_racer import secrets
from vibe_racer.operations.changes import FileDiff
from vibe_racer.text import escaped, fenced, plural, printable

DIFF_BYTES_EACH = 40_000
DIFF_BYTES_IN_ALL = 400_000
_MAX_FILES = 300
_MAX_DOCUMENT = 300_000
_PICTURE_TAG = re.compile(r"<(?=im(?:g|age)|source|code\s)", re.I)
_DIAGRAM = re.compile(r"(```|~~~)[ \t]*+(?=mermaid|&|\\)")


def inert(text: str) -> str:
    """An agent's Markdown without pictures or diagrams, which make the reader's browser call any host."""
    shown = printable(secrets.mask(text[:_MAX_DOCUMENT])).replace("![", "!\u200b[")
    shown = _DIAGRAM.sub(r"\1text ", _PICTURE_TAG.sub("<\u200b", shown))
    if len(text) > _MAX_DOCUMENT:
        return f"**Only the first {_MAX_DOCUMENT:,} characters are shown.**\n\n{shown}"
    return shown


def bullets(lines: list[str] | tuple[str, ...]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def _file(file: FileDiff, number: int) -> str:
    parts = [f"### {escaped(file.path)} (+{file.added} −{file.removed})"]
    if file.old_path:
        parts.append(f"Moved from {escaped(file.old_path)}.")
    _, mark, hunks = file.patch.partition("\n@@")
    if file.is_binary:
        parts.append("A binary file.")
    elif file.is_cut:
        how = "Cut short" if mark else "Left out"
        parts.append(f"**{how}, for its size.** `vibe-racer diff {number}` shows all of it.")
    if mark:
        parts.append(fenced(f"@@{hunks}", "diff"))
    return "\n\n".join(parts)


def diff(files: list[FileDiff], number: int) -> str:
    """A table of the files with their line counts, and then each file's patch."""
    added = sum(file.added for file in files)
    removed = sum(file.removed for file in files)
    shown = files[:_MAX_FILES]
    rows = [f"| {escaped(file.path)} | {file.added} | {file.removed} |" for file in shown]
    parts = [
        f"**{plural(len(files), 'file')}, +{added} −{removed}**",
        "\n".join(["| File | Added | Removed |", "|---|--:|--:|", *rows]),
        *(_file(file, number) for file in shown),
    ]
    if more := len(files) - len(shown):
        parts.insert(2, f"**Left out: {plural(more, 'more file')}.** `vibe-racer diff {number}` shows them.")
    return secrets.mask("\n\n".join(parts))
