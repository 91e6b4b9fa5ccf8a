"""Sorts a change into product, tests and the definition of the checks, and builds the proof's two trees."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from vibe_racer.evidence import commands as shell
from vibe_racer.evidence import layout, mixed
from vibe_racer.evidence.setup import NATIVE_SOURCE

Overlay = dict[str, bytes | None]
Reader = Callable[[str], bytes | None]

_TASK_FILES = ("Makefile", "package.json", "tox.ini", "pyproject.toml", "justfile")
_CHECK_SCRIPT = re.compile(r"(?<![a-z])(?:(?:run)?tests?|checks?|lint|ci|verify)(?![a-z])[^/]*$")
# Code in a new test file that reaches the other tests as it is loaded.
_PATCHES = re.compile(
    rb"^[\w.]+\.\w+ *=[^=]|^(?:setattr|patch|mock\.patch)\b|sys\.modules|^func (?:init|TestMain)\(", re.M
)


@dataclass
class Change:
    product: list[str] = field(default_factory=list)  # paths that are neither prose nor only tests
    tests: list[str] = field(default_factory=list)  # paths whose tests or fixtures changed
    on_base: Overlay = field(default_factory=dict)
    base_tests: Overlay = field(default_factory=dict)
    affects_base_tests: bool = False


def sort(
    changed: list[str],
    read_base: Reader,
    read_new: Reader,
    commands: list[str],
    is_prose: Callable[[str], bool],
) -> Change:
    change = Change()
    named = {name for command in commands for name in shell.scripts_named(command)}
    # The base's Makefile cannot build a product whose list of sources has changed.
    moves_sources = any(
        NATIVE_SOURCE.search(path) and None in (read_base(path), read_new(path)) for path in changed
    )
    for path in changed:
        if layout.is_test(path) and not (is_prose(path) and _is_readme(path)):
            _add_test(change, path, read_base(path), read_new(path))
        elif is_prose(path):
            continue
        elif mixed.is_mixed(path) or (layout.is_makefile(path) and moves_sources):
            _add_mixed(change, path, read_base(path), read_new(path))
        else:
            change.product.append(path)
            if _defines_checks(path, named, read_base):
                change.on_base[path] = read_new(path)
                change.base_tests[path] = read_base(path)
                change.affects_base_tests = True
    return change


def _is_readme(path: str) -> bool:
    """Any other prose among tests may be their input, or their expected output."""
    return posixpath.basename(path).upper().startswith("README")


def _add_test(change: Change, path: str, before: bytes | None, after: bytes | None) -> None:
    change.tests.append(path)
    change.on_base[path] = after
    change.base_tests[path] = before
    stands_alone = before is None and layout.is_named_as_test(path) and not _PATCHES.search(after or b"")
    if not stands_alone:
        change.affects_base_tests = True


def _add_mixed(change: Change, path: str, before: bytes | None, after: bytes | None) -> None:
    is_rust = path.endswith(".rs")
    if after is None or (before is None and is_rust):
        change.product.append(path)
        if is_rust and re.search(rb"#\[[\w:]*test\]", after or before or b""):
            change.tests.append(path)
        elif not is_rust and before is not None:
            _add_deleted_settings(change, path, before)
        return
    empty = b"{}" if path.endswith(".json") else b""
    on_base = mixed.with_checks_of(path, before or empty, after)
    if on_base != (before or empty):
        change.on_base[path] = on_base
    base_tests = mixed.with_checks_of(path, after, before or empty)
    if base_tests != after:
        change.base_tests[path] = base_tests
        change.affects_base_tests = True
    if is_rust and path in change.on_base:
        change.tests.append(path)
    if not is_rust or on_base.split() != after.split():
        change.product.append(path)


def _add_deleted_settings(change: Change, path: str, before: bytes) -> None:
    if path.endswith((".toml", ".cfg")) and (checks := mixed.with_checks_of(path, b"", before)):
        change.base_tests[path] = checks
        change.affects_base_tests = True


def _defines_checks(path: str, named: set[str], read_base: Reader) -> bool:
    if layout.is_check_settings(path) or layout.is_makefile(path) or shell.is_named(path, named):
        return True
    if not _CHECK_SCRIPT.search(path):
        return False
    # A script such as scripts/check.sh, which the commands reach through make or npm.
    callers = sorted(name for name in named if "." in name[1:] and not name.startswith(("/", "..")))
    folder = path
    while folder:
        folder = posixpath.dirname(folder)
        wanted = posixpath.relpath(path, folder or ".")
        for name in (*_TASK_FILES, *callers):
            text = (read_base(posixpath.join(folder, name)) or b"").decode(errors="replace")
            text = re.sub(r"^\s*\"[^\"]+\":|^\t[@-]*", "", text, flags=re.M)
            if wanted in text and wanted in shell.scripts_named(text):
                return True
    return False
