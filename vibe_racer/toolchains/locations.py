"""Where the tools on a PATH are installed, worked out from the programs themselves. None of them is run."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

# A folder that has one of these holds an installation and nothing else.
_INSTALLATION_MARKS = """
    pyvenv.cfg conda-meta Cellar lib/python3*/os.py lib/node_modules include/node lib/rustlib pkg/tool
    lib/modules lib/ruby boot/plexus* lib/gradle-* bin/cache/dart-sdk
""".split()  # noqa: SIM905
_INSTALLATION_PARTS = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")
_SETTINGS_INSIDE = ("etc/npmrc", "pip.conf", ".npmrc", ".condarc", "conda-meta/state", "vars", ".git/config")
_VERSION_FOLDERS = ("*", "node/*", "*/installation", "versions/*", "envs/*", "installs/*/*")


class _Search:
    """Follows each program to its installation, and that to the one it was made from."""

    def __init__(self, is_closed: Callable[[Path], bool], is_shared: Callable[[Path], bool]) -> None:
        self.found: dict[Path, None] = {}
        self._is_closed = is_closed
        self._is_shared = is_shared
        self._seen: set[Path] = set()

    def add_path_entry(self, folder: Path) -> None:
        self.found[folder] = None
        folder = folder.resolve()
        is_closed = self._is_closed(folder)
        if is_closed:
            self._add_installation_of(folder)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink():
                    self._add_link(entry.path)
                elif is_closed and entry.is_file():
                    self._add_interpreter_of(Path(entry.path))

    def _add_link(self, link: str) -> None:
        target = os.readlink(link)  # noqa: PTH115 - there are thousands in /usr/bin
        if "/" in target:
            self._add_program(Path(os.path.normpath(Path(link).parent / target)))

    def _add_program(self, program: Path) -> None:
        if program in self._seen:
            return
        self._seen.add(program)
        if not self._is_closed(program) or not os.access(program, os.X_OK) or program.is_dir():
            return
        self.found[program] = None
        self._add_installation_of(program.parent.resolve())
        self._add_installation_of(program.resolve().parent)
        self._add_interpreter_of(program)

    def _add_interpreter_of(self, script: Path) -> None:
        with suppress(OSError), script.open("rb") as file:
            if shebang := re.match(rb"#! ?(/[^\s\0]+)", file.read(300)):
                self._add_program(Path(os.fsdecode(shebang[1])))

    def _add_installation_of(self, programs: Path) -> None:
        if programs in self._seen:
            return
        self._seen.add(programs)
        if "node_modules" in programs.parts:
            self.found[Path(*programs.parts[: programs.parts.index("node_modules") + 1])] = None
        prefix = programs.parent
        if prefix.name == ".local":  # `pip install --user`; the rest of it is the user's data
            self.found[prefix / "lib"] = None
        elif programs.name == "shims" or any(any(prefix.glob(mark)) for mark in _INSTALLATION_MARKS):
            self._add_installation(prefix)

    def _add_installation(self, prefix: Path) -> None:
        if self._is_shared(prefix):
            self.found |= dict.fromkeys(prefix / part for part in _INSTALLATION_PARTS)
        else:
            self.found[prefix] = None
        if (prefix / "pyvenv.cfg").exists() and (prefix / "bin/python").is_symlink():
            self._add_link(str(prefix / "bin/python"))
            self._add_program((prefix / "bin/python").resolve())


def needed_by(
    path_entries: Sequence[Path],
    is_closed: Callable[[Path], bool],
    is_shared: Callable[[Path], bool],
) -> list[Path]:
    """The files and folders that the programs in `path_entries` need, as they spell them.

    A shared folder, such as the home folder or a checkout, holds more than tools and is never among them.
    """
    search = _Search(is_closed, is_shared)
    for folder in path_entries:
        search.add_path_entry(folder)
    existing = [path for path in search.found if os.path.exists(path)]  # noqa: PTH110 - never raises
    return [path for path in existing if not is_shared(path.resolve())]


def settings_inside(folder: Path) -> Iterator[Path]:
    """The files of an installation, or of a manager's installations, in which a login may have been put."""
    installations = [folder]
    for pattern in _VERSION_FOLDERS:
        installations += folder.glob(pattern)
    for installation in installations:
        for name in _SETTINGS_INSIDE:
            if os.path.isfile(f"{installation}/{name}"):  # noqa: PTH113 - never raises
                yield installation / name
