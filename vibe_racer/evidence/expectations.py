"""What the base expected and the change no longer does: tests that now fail, are skipped, gone or gutted."""

import re
from collections import Counter
from collections.abc import Iterator

from vibe_racer.evidence.baseline import compare, fails
from vibe_racer.evidence.commands import is_named
from vibe_racer.evidence.plans import ProofPlan
from vibe_racer.evidence.results import FAILING, CheckResult
from vibe_racer.evidence.sources import TestSource, sources_of
from vibe_racer.evidence.unsteady_names import under_old_names
from vibe_racer.text import one_line

_HAS_PLACE = re.compile(r"\S+\.\w+: ")
_COVERAGE = re.compile(r"\bcoverage\b.*(?:threshold|fail|not reached|not met)", re.I)


def in_results(
    plan: ProofPlan,
    baseline: CheckResult,
    current: CheckResult,
    base_tests: CheckResult,
    base_again: CheckResult | None = None,
) -> dict[str, str]:
    """For one check: what has become of each test, or of the check, that does not hold."""
    if base_again:
        current, base_tests = under_old_names(baseline, base_again, current, base_tests)
    flaky = {*baseline.flaky, *current.flaky, *base_tests.flaky}
    newcomers = [
        test for test, status in current.tests.items() if test not in baseline.tests and status != "skipped"
    ]
    ran_to_the_end = bool(base_tests.tests) and not base_tests.stopped_early
    found = {}
    for test, status in baseline.tests.items():
        now = current.status_of(test)
        as_it_was = base_tests.status_of(test)
        if status == "skipped" or (status in FAILING and _stands_for_others(test, current)):
            continue
        if status == "passed" and as_it_was in FAILING and test not in flaky:
            found[test] = "now fails"
            # Accepting a new expectation must not accept its later loss, so the words differ.
            if now == "skipped":
                found[test] += ", and is now skipped"
            elif now is None and not _take_successor(plan, test, newcomers):
                found[test] += ", and is gone"
        elif now == "skipped":
            found[test] = "is now skipped"
        elif now is None and not _take_successor(plan, test, newcomers):
            found[test] = "is gone"
        elif status == "passed" and as_it_was in (None, "skipped") and ran_to_the_end:
            found[test] = "no longer runs as the base has it"
        elif status == "failed" and as_it_was == "failed" and now == "passed" and test not in flaky:
            found[test] = "was failing, and passes only because the tests changed"

    if base_tests is not current and (fate := _fate_of_check(baseline, current, base_tests, bool(found))):
        found[one_line(baseline.command)] = fate
    return found


def _fate_of_check(
    baseline: CheckResult, current: CheckResult, base_tests: CheckResult, has_named: bool
) -> str:
    """What tests do not tell: of a linter, a runner that gives no names, or a step beside the tests."""
    names_places = any(map(_HAS_PLACE.match, base_tests.findings))
    if fails(baseline) and not baseline.tests:
        if current.tests and not names_places:
            return ""  # the project's first tests
        if fails(base_tests) and not fails(current):
            return "was failing, and passes only because the tests or settings changed"

    comparison = compare(base_tests, baseline)
    new = [failure for failure in comparison.new_failures if failure not in baseline.tests]
    if not comparison.blocks or (has_named and not names_places):
        return ""
    if comparison.new_failures and not new:
        return ""  # only old tests, which have been judged one by one
    if any(map(_COVERAGE.search, new)) and not names_places:
        return ""  # the base's tests cannot be expected to cover the new code
    return "now fails with the base's tests and settings"


def in_sources(plan: ProofPlan, reported: list[str], named: list[str]) -> dict[str, str]:
    """What only the source shows.

    `reported` are the base's tests that have results, and `named` those that are listed as changed already.
    """
    kept = Counter(assertion for test in plan.after for assertion in test.assertions)
    lost = Counter(assertion for test in plan.before for assertion in test.assertions) - kept
    bodies = {(test.body, test.assertions, test.is_skipped) for test in plan.after}
    found = {}
    for old in plan.before:
        if old.is_skipped or (old.body, old.assertions, False) in bodies:
            continue
        heirs = [new for new in plan.after if new.label == old.label]
        heirs = heirs or [new for new in plan.after if new.name == old.name or new.body == old.body]
        is_gutted = bool(old.assertions) and not all(new.assertions for new in heirs)
        if not old.is_template and not is_gutted and any(map(old.matches, named)):
            continue
        is_reported = any(map(old.matches, reported))
        if not heirs and not is_reported:
            found[old.label] = "is gone"
        elif heirs and not is_reported and all(new.is_skipped for new in heirs):
            found[old.label] = "is now skipped"
        elif heirs and any(assertion in lost for assertion in old.assertions):
            found.update(_weakened(old, heirs))
    for example in plan.lost_examples:
        found.update(
            {test: "no longer has all of its examples" for test in reported if _is_doctest(test, example)}
        )
    found.update(dict.fromkeys(plan.lost_files, "is gone, or no longer asserts anything"))
    found.update(dict.fromkeys(plan.silencing, "now hides failures"))
    return found


def _is_doctest(test: str, example: str) -> bool:
    file, _, dotted = test.partition("::")
    path, _, name = example.partition("::")
    name = name or path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    return is_named(path, {file}) and dotted.rpartition(".")[2] == name


def _weakened(old: TestSource, heirs: list[TestSource]) -> Iterator[tuple[str, str]]:
    if not all(new.assertions for new in heirs):
        yield old.label, "no longer asserts anything"
    elif all(len(new.assertions) < len(old.assertions) or new.exact < old.exact for new in heirs):
        yield old.label, "asserts less than it did"


def _stands_for_others(test: str, current: CheckResult) -> bool:
    """A file that did not load, or a hook that failed, has no result of its own once it works."""
    if test in current.tests:
        return False
    inside = any(name.startswith((f"{test}::", f"{test}/")) for name in current.tests)
    return inside or (test.endswith(")") and test.rpartition("::")[2].startswith("(") and bool(current.tests))


def _take_successor(plan: ProofPlan, test: str, newcomers: list[str]) -> bool:
    """Finds the same test under another name or in another file, and takes it off the list."""
    # One source makes many tests of a template, so its body says nothing of which of them is gone.
    bodies = {old.body for old in sources_of(test, plan.before) if not old.is_template}
    heirs = [new for new in plan.after if new.body in bodies and not new.is_template]
    leaf = test.rpartition("::")[2]
    for other in newcomers:
        is_heir = any(new.matches(other) for new in heirs) and _case(other) == _case(test)
        # A namesake's source is compared with the base's elsewhere. Without a source we go by the name.
        is_namesake = other.rpartition("::")[2] == leaf and (not bodies or sources_of(other, plan.after))
        if is_heir or is_namesake:
            newcomers.remove(other)
            return True
    return False


def _case(test: str) -> str:
    """The parameters of a pytest test."""
    return test.partition("[")[2] if ".py::" in test else ""
