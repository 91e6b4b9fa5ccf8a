"""Telling what tools leave behind from a person's or an agent's work."""

import os
import re
import stat
from functools import cache
from pathlib import Path, PurePosixPath

MAX_BYTES = 50 * 1024 * 1024

_DEPENDENCIES = {"node_modules", "bower_components", "__pypackages__", ".pnpm-store", ".eggs", ".tox", ".nox"}
_CACHES = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".import_linter_cache"),
    *(".nyc_output", ".parcel-cache", ".turbo", ".vite", ".next", ".nuxt", ".svelte-kit", ".gradle"),
}
# A file that only a tool writes, and what that makes of the folder that holds it.
_MARKERS = {
    "pyvenv.cfg": "a virtualenv",
    "conda-meta": "a conda environment",
    "CACHEDIR.TAG": "a cache or build output",
    ".rustc_info.json": "build output",
    "CMakeCache.txt": "build output",
    "lcov-report": "coverage data",
    "coverage-final.json": "coverage data",
}
_COMPILED = re.compile(r"\.(?:py[co]|tsbuildinfo|gc(?:da|no))$")
_COVERAGE = re.compile(r"\.coverage(?:\.[^/]+\.\w*\d+\w*.*)?|coverage\.(?:xml|out)|lcov\.info|.*\.profraw")
_CACHE_FILES = {".DS_Store", ".eslintcache", ".stylelintcache", ".dmypy.json"}
# ELF, Mach-O, a Java class or a universal binary, and a static library.
_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>\n")
_FIXTURES = re.compile(r"(?:^|/)(?:_*fixtures?_*|test_?data|samples|tests?/(?:data|resources|assets))/")
_MAX_FIXTURE_BYTES = 1024 * 1024
_OUTPUT_FOLDERS = {"build", "dist", "out", "target"}
_MANIFESTS = (
    "package.json",
    "pyproject.toml",
    "setup.py",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "Makefile",
)
_BUILT = re.compile(r"\.(?:[cm]?js|map|d\.[cm]?ts|css|html|whl|tar\.gz|tgz|jar|[oda]|so|class)$")


def left_out(top: Path, untracked: list[str]) -> dict[str, str]:
    """What must stay out of a commit, with the reason. A folder's path ends in a slash."""

    @cache
    def outermost(folder: PurePosixPath) -> tuple[str, str] | None:
        if not folder.name:
            return None
        if outer := outermost(folder.parent):
            return outer
        if reason := _folder_reason(top / folder, is_fixture=bool(_FIXTURES.search(f"{folder}/"))):
            return f"{folder}/", reason
        return None

    found = {}
    for name in untracked:
        path = PurePosixPath(name)
        if folder := outermost(path if name.endswith("/") else path.parent):
            found[folder[0]] = folder[1]
        elif reason := _file_reason(top / name, is_fixture=bool(_FIXTURES.search(name))):
            found[name] = reason
        elif _size(top / name) > MAX_BYTES:
            found[name] = "larger than 50 MB"
    return found


def is_disposable(path: Path) -> bool:
    """Whether an ignored file or folder can be made again by a tool. In doubt it cannot."""
    if path.is_symlink() or not path.is_dir():
        return bool(_file_reason(path, is_fixture=False))
    if _folder_reason(path, is_fixture=False):
        return True
    is_output = path.name in _OUTPUT_FOLDERS and any((path.parent / name).exists() for name in _MANIFESTS)
    return _holds_only_leftovers(path, is_output)


def _holds_only_leftovers(folder: Path, is_output: bool) -> bool:
    try:
        entries = list(folder.iterdir())
    except OSError:
        return False
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink():
            if not _folder_reason(entry, is_fixture=False) and not _holds_only_leftovers(entry, is_output):
                return False
        elif not (is_output and _BUILT.search(entry.name)) and not _file_reason(entry, is_fixture=False):
            return False
    return True


def _folder_reason(folder: Path, *, is_fixture: bool) -> str:
    if folder.name in _CACHES:
        return "a cache"
    if is_fixture:
        return ""
    if folder.name in _DEPENDENCIES:
        return "installed dependencies"
    if folder.name.endswith((".egg-info", ".dist-info")):
        return "package metadata from an install"
    if folder.name == "CMakeFiles" or (folder.name == "build" and any(folder.glob("bdist.*"))):
        return "build output"
    if folder.parent.name == "build" and re.match(r"(?:lib|temp)\.\w+-", folder.name):
        return "build output"
    if folder.name == "htmlcov" and os.path.lexists(folder / "status.json"):
        return "coverage data"
    for marker, reason in _MARKERS.items():
        # `python -m venv .` and `cmake .` leave their marks in a folder of sources.
        if os.path.lexists(folder / marker) and not _holds_sources(folder):
            return reason
    return ""


def _holds_sources(folder: Path) -> bool:
    return any(
        os.path.lexists(folder / name) for name in ("CMakeLists.txt", "pyproject.toml", "package.json")
    )


def _file_reason(path: Path, *, is_fixture: bool) -> str:
    size = _size(path)
    if is_fixture and size <= _MAX_FIXTURE_BYTES:
        return ""
    if path.name == "node_modules":
        return "a link to installed dependencies"
    if path.name in _CACHE_FILES or path.name == "CMakeCache.txt":
        return "a cache"
    if _COVERAGE.fullmatch(path.name):
        return "coverage data"
    if _COMPILED.search(path.name) or (size and _is_compiled(path)):
        return "compiled output"
    return ""


def _size(path: Path) -> int:
    """Zero for anything but a regular file, so that nothing else is opened."""
    try:
        status = path.lstat()
    except OSError:
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) else 0


def _is_compiled(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(8).startswith(_MAGIC)
    except OSError:
        return False
