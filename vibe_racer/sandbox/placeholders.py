"""Empty folders under the names that `claude` protects in its working folder.

Where such a name is missing, the sandbox mounts an unreadable device, which breaks pytest 7, Prettier and
other tools that walk the tree. They pass over an empty folder, and so does git.
"""

from contextlib import suppress
from pathlib import Path

PLACEHOLDERS = """
    .bash_profile .bashrc .claude .gitconfig .gitmodules .idea .mcp.json
    .profile .ripgreprc .vscode .zprofile .zshrc
""".split()  # noqa: SIM905
"""A session that is killed leaves these behind, empty."""


def put(folder: Path) -> None:
    for name in PLACEHOLDERS:
        with suppress(OSError):  # the project has its own
            (folder / name).mkdir()


def remove(folder: Path) -> None:
    for name in (".claude/.cc-writes", *PLACEHOLDERS):  # the binary makes the first
        if not (folder / name).parent.is_symlink():
            with suppress(OSError):  # only an empty folder goes
                (folder / name).rmdir()
