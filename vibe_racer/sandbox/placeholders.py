"""Empty folders under the names that `claude` protects in its working folder.

Where such a name is missing, the sandbox mounts an unreadable device, which breaks pytest 7, Prettier and
other tools that walk the tree. They pass over an empty folder, and so does git.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vibe_racer.guard.sandbox import PLACEHOLDERS

_IN_CLAUDE_FOLDER = """
    .cc-writes agents commands hooks launch.json loop.md output-styles routines scheduled_tasks.json
    settings.json settings.local.json skills workflows
""".split()  # noqa: SIM905


def _paths(folder: Path) -> Iterator[Path]:
    yield from (folder / name for name in PLACEHOLDERS)
    if not (folder / ".claude").is_symlink():
        yield from (folder / ".claude" / name for name in _IN_CLAUDE_FOLDER)


def put(folder: Path) -> None:
    for path in _paths(folder):
        with suppress(OSError):  # the project has its own
            path.mkdir()


def remove(folder: Path) -> None:
    for path in reversed(list(_paths(folder))):
        with suppress(OSError):  # only an empty folder goes
            path.rmdir()
