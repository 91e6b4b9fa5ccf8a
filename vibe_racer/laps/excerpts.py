"""A pause is committed, and later prompts hold it. So it gets the end of a long output, and a path."""

import zlib
from dataclasses import replace

from vibe_racer import files, secrets
from vibe_racer.documents.pause import Notice
from vibe_racer.tasks.task import Task

_MAX_LINES = 12
_MAX_LINE = 200
_MAX_SAID = 1500


def _put_in_a_file(task: Task, text: str) -> str:
    """Where the operator and a session can both read it. Returns the line that says so."""
    path = task.readonly_dir / "pauses" / f"{zlib.crc32(text.encode(errors='replace')):08x}.txt"
    files.write_text(path, secrets.mask(text), durable=False)
    return f"[Cut short. All of it is in {path}]"


def _output(task: Task, output: str) -> str:
    lines = secrets.mask(output).strip().split("\n")
    if len(lines) <= _MAX_LINES and all(len(line) <= _MAX_LINE for line in lines):
        return output
    # The first line names the command, and a runner sums up in its last ones.
    kept = lines if len(lines) <= _MAX_LINES else [lines[0], "…", *lines[2 - _MAX_LINES :]]
    return "\n".join([*(line[:_MAX_LINE] for line in kept), _put_in_a_file(task, output)])


def _said(task: Task, said: str) -> str:
    if len(said) <= _MAX_SAID:
        return said
    masked = secrets.mask(said)
    half = _MAX_SAID // 2
    return "\n".join([masked[:half], "…", masked[-half:], _put_in_a_file(task, said)])


def shortened(task: Task, notice: Notice) -> Notice:
    return replace(notice, output=_output(task, notice.output), said=_said(task, notice.said))
