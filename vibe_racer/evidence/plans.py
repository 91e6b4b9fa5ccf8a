"""What the proof has to run, and what can be told of the tests before anything runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from vibe_racer.evidence import layout, overlays, sources
from vibe_racer.evidence.overlays import Overlay, Reader
from vibe_racer.evidence.sources import TestSource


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
    old_bodies = {test.body for test in before}
    has_new_test = any(test.body not in old_bodies for test in after)
    # Fixtures, and tests in a language that we do not read.
    parsed = {test.file for test in before + after}
    has_other = any(path not in parsed and read_new(path) for path in change.tests)
    has_new_helper = {(test.assertions, test.strings) for test in after} - {
        (test.assertions, test.strings) for test in before
    }
    return ProofPlan(
        is_needed=is_needed,
        tests_written=has_new_test or has_other or bool(has_new_helper),
        on_base=change.on_base if is_needed and change.on_base else None,
        base_tests=change.base_tests if change.affects_base_tests else None,
        before=before,
        after=after,
        fresh_names=frozenset(fresh - {test.name for test in after}),
        product=tuple(product),
    )


def _tests(paths: list[str], read: Reader) -> tuple[TestSource, ...]:
    helper_paths = [path for path in paths if path.endswith(".py") and not layout.is_named_as_test(path)]
    helpers = [read(path) or b"" for path in helper_paths[:10]]
    return tuple(test for path in paths for test in sources.tests_in(path, read(path), helpers))
