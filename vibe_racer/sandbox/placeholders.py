"""Empty folders under the names that `claude` protects in its working folder.

Where such a name is missing, the sandbox mounts an unreadable device, which breaks pytest 7, Prettier and
other tools that walk the tree. They pass over an empty folder, and so does git.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PLACEHOLDERS = """
    .bash_profile .bashrc .claude .gitconfig .gitmodules .idea .mcp.json
    .profile .ripgreprc .vscode .zprofile .zshrc
""".split()  # noqa: SIM905
"""A session that is killed leaves these behind, empty."""
_STAGING = ".claude/.cc-writes"  # the binary makes this one by itself


def put(folder: Path) -> None:
    for name in PLACEHOLDERS:
        with suppress(OSError):  # the project has its own
            (folder / name).mkdir()


def remove(folder: Path) -> None:
    for name in (_STAGING, *PLACEHOLDERS):
        if not (folder / name).parent.is_symlink():
            with suppress(OSError):  # only an empty folder goes
                (folder / name).rmdir()


@contextmanager
def none_left_in(checkout: Path) -> Iterator[None]:
    """From a worktree, the binary makes its folder in the main checkout too. One that was there stays."""
    staging = checkout / _STAGING
    absent = [folder for folder in (staging, staging.parent) if not folder.exists()]
    try:
        yield
    finally:
        for folder in absent:
            with suppress(OSError):  # only an empty folder goes
                folder.rmdir()
