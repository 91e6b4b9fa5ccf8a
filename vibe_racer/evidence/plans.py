"""What the proof has to run, and what can be told of the tests before anything runs."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from vibe_racer.evidence import layout, overlays, sources
from vibe_racer.evidence.commands import looks_like_tests
from vibe_racer.evidence.overlays import Overlay, Reader
from vibe_racer.evidence.sources import TestSource

_SETS_OUTCOME = re.compile(r"\.outcome *= *[\"']passed|\.exitstatus *= *(?:0|\S*OK)\b")
_IGNORES_EXIT_CODE = re.compile(r"\|\| *(?:true\b|exit 0|:)|; *(?:true|exit 0)\b|^\t@?-[^-\s]|--exit-zero")
_UNREAD_LANGUAGE = re.compile(r"\.(?:sh|bats|rb|php|cs|c|cc|cpp|exs|lua|t|swift|dart|scala)$")
_ASSERTS = re.compile(
    rb"(?im)^[^#/\n]*(?:assert|expect|should|must|require\(|check|\[ |\b(?:test|grep|diff|cmp)\b)"
)


@dataclass(frozen=True)
class ProofPlan:
    is_needed: bool
    tests_written: bool
    on_base: Overlay | None  # for the base's tree: the task's tests. None when there is nothing to run.
    base_tests: Overlay | None  # for the new tree: the base's tests and checks. None when they are the same.
    before: tuple[TestSource, ...] = ()  # the tests in the changed files, as the base has them
    after: tuple[TestSource, ...] = ()
    fresh_names: frozenset[str] = frozenset()  # what the product defines now and did not before
    product: tuple[str, ...] = ()  # the product's changed source files
    lost_examples: tuple[str, ...] = ()  # the doctests that lost an example, as path::name
    lost_files: tuple[str, ...] = ()  # test files in a language that we do not read, deleted or emptied
    check_files: tuple[str, ...] = ()  # the changed files that define the checks
    silencing: tuple[str, ...] = ()  # files that have gained a way to hide failures


def plan(
    changed: list[str],
    read_base: Reader,
    read_new: Reader,
    commands: list[str],
    is_prose: Callable[[str], bool],
) -> ProofPlan:
    """All paths start at the repository's top. A reader gives None for a file that is not there."""
    read_base = cache(read_base)
    read_new = cache(read_new)
    change = overlays.sort(changed, read_base, read_new, commands, is_prose)
    before = _tests(change.tests, read_base)
    after = _tests(change.tests, read_new)
    product = [path for path in change.product if layout.is_code(path)]
    fresh = {name for path in product for name in sources.fresh_names(path, read_base(path), read_new(path))}

    is_needed = bool(change.product) or not changed
    # Fixtures, and tests in a language that we do not read.
    parsed = {test.file for test in before + after}
    unread = [path for path in change.tests if path not in parsed]
    return ProofPlan(
        is_needed=is_needed,
        tests_written=bool(written(before, after)) or any(map(read_new, unread)),
        on_base=change.on_base if is_needed and change.on_base else None,
        base_tests=change.base_tests if change.affects_base_tests else None,
        before=before,
        after=after,
        fresh_names=frozenset(fresh - {test.name for test in after}),
        product=tuple(product),
        lost_examples=tuple(
            f"{path}::{name}"
            for path in product
            for name in sources.lost_examples(path, read_base(path), read_new(path))
        ),
        lost_files=_lost_files(unread, read_base, read_new),
        check_files=tuple(path for path in change.base_tests if path not in change.tests),
        silencing=tuple(
            path
            for path in change.base_tests
            if _silencers(path, read_new(path)) > _silencers(path, read_base(path))
        ),
    )


def written(before: Iterable[TestSource], after: Iterable[TestSource]) -> list[TestSource]:
    """The tests that are new or changed, also through a helper. One that only moved is not."""
    old = {test.substance for test in before}
    return [test for test in after if test.substance not in old]


def _lost_files(paths: list[str], read_base: Reader, read_new: Reader) -> tuple[str, ...]:
    kept = {read_new(path) for path in paths}
    lost = []
    for path in paths:
        before = read_base(path)
        if before is None or before in kept or not _UNREAD_LANGUAGE.search(path):
            continue
        after = read_new(path)
        if after is None or (_ASSERTS.search(before) and not _ASSERTS.search(after)):
            lost.append(path)
    return tuple(lost)


def _silencers(path: str, data: bytes | None) -> int:
    """Counts the lines that make a failure look like a pass, which would hide the next one too."""
    lines = (data or b"").decode(errors="replace").splitlines()
    if path.endswith("conftest.py"):
        return sum(bool(_SETS_OUTCOME.search(line)) for line in lines)
    if layout.is_test(path):
        return 0
    lines = [line for line in lines if _IGNORES_EXIT_CODE.search(line)]
    return sum("--exit-zero" in line or looks_like_tests(line.replace("\t-", "")) for line in lines)


def _tests(paths: list[str], read: Reader) -> tuple[TestSource, ...]:
    helper_paths = [path for path in paths if path.endswith(".py") and not layout.is_named_as_test(path)]
    helpers = [read(path) or b"" for path in helper_paths[:10]]
    return tuple(test for path in paths for test in sources.tests_in(path, read(path), helpers))
