"""Tests that have another name in each run, since it holds the time, a random value or an address.

No pattern tells such a name from a case that the change has replaced. A second run of the base's code does.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from vibe_racer.evidence.results import CheckResult

_VALUE = re.compile(r"\w*\d\w*|\b[a-f]{4,}\b")


def are_suspected(baseline: CheckResult, base_tests: CheckResult) -> bool:
    """Whether the base's own tests, run on the new code, have new names in the place of old ones."""
    return bool(_successors(baseline.tests, baseline, base_tests))


def under_old_names(
    baseline: CheckResult, again: CheckResult, current: CheckResult, base_tests: CheckResult
) -> tuple[CheckResult, CheckResult]:
    """`current` and `base_tests`, with such tests named as in `baseline`. `again` is that second run."""
    unsteady = _successors(baseline.tests, baseline, again)
    in_base_tests = _successors(unsteady, baseline, base_tests)
    renamed = _renamed(base_tests, in_base_tests)
    if current is base_tests:
        return renamed, renamed
    # The task has edited tests. Where a name has kept its shape so far, one of another shape is another case.
    of_one_shape = {
        old for old, new in in_base_tests.items() if _shape(old) == _shape(new) == _shape(unsteady[old])
    }
    in_current = _successors(in_base_tests, baseline, current)
    alike = {
        old: new for old, new in in_current.items() if old not in of_one_shape or _shape(old) == _shape(new)
    }
    return _renamed(current, alike), renamed


def _shape(test: str) -> str:
    family = _family(test)
    return family + _VALUE.sub("…", test.removeprefix(family))


def _family(test: str) -> str:
    """The function of a pytest case, or else the group that holds the test."""
    if ".py::" in test and "[" in test:
        return test.partition("[")[0]
    return test.rpartition("::")[0]


def _successors(candidates: Iterable[str], baseline: CheckResult, later: CheckResult) -> dict[str, str]:
    """For each candidate that `later` lacks, a new name of its own: of its shape, or else of its family."""
    gone = [test for test in candidates if test not in later.tests]
    new = [test for test in later.tests if test not in baseline.tests]
    pairs = _paired(gone, new, _shape)
    taken = set(pairs.values())
    gone = [test for test in gone if test not in pairs]
    return pairs | _paired(gone, [test for test in new if test not in taken], _family)


def _paired(gone: list[str], new: list[str], key: Callable[[str], str]) -> dict[str, str]:
    free = defaultdict(list)
    for test in reversed(new):
        free[key(test)].append(test)
    return {test: free[key(test)].pop() for test in gone if free[key(test)]}


def _renamed(result: CheckResult, successors: dict[str, str]) -> CheckResult:
    names = {new: old for old, new in successors.items()}
    tests = {names.get(test, test): status for test, status in result.tests.items()}
    flaky = [names.get(test, test) for test in result.flaky]
    return result.model_copy(update={"tests": tests, "flaky": flaky})
