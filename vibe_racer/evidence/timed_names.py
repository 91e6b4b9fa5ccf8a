"""Tests that put the clock's time in their names, and so have another name in each run."""

import re
from collections import defaultdict
from collections.abc import Iterable

from vibe_racer.evidence.results import CheckResult

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?")


def under_old_names(
    baseline: CheckResult, current: CheckResult, base_tests: CheckResult
) -> tuple[CheckResult, CheckResult]:
    """`current` and `base_tests`, with such tests named as in `baseline`.

    Only a name that changed in the run of the base's own tests counts, since a fixed date is an expectation.
    """
    by_the_clock = _old_names(baseline.tests, baseline, base_tests)
    if not by_the_clock:
        return current, base_tests
    renamed = _renamed(base_tests, by_the_clock)
    if current is base_tests:
        return renamed, renamed
    return _renamed(current, _old_names(by_the_clock.values(), baseline, current)), renamed


def _old_names(candidates: Iterable[str], baseline: CheckResult, later: CheckResult) -> dict[str, str]:
    """For each new name in `later`, the candidate that is gone and differs from it only in its times."""
    gone = defaultdict(list)
    for test in candidates:
        if test not in later.tests:
            gone[_MOMENT.sub("…", test)].append(test)
    pairs = {}
    for test in later.tests:
        if test not in baseline.tests and (alike := gone[_MOMENT.sub("…", test)]):
            pairs[test] = alike.pop(0)
    return pairs


def _renamed(result: CheckResult, names: dict[str, str]) -> CheckResult:
    tests = {names.get(test, test): status for test, status in result.tests.items()}
    flaky = [names.get(test, test) for test in result.flaky]
    return result.model_copy(update={"tests": tests, "flaky": flaky})
