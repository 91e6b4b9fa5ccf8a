"""Which failures of a check are new, which were there before the task, and which come and go."""

import re
from collections import Counter
from dataclasses import dataclass

from vibe_racer.evidence.commands import looks_like_tests
from vibe_racer.evidence.results import FAILING, CheckResult, named
from vibe_racer.text import one_line, plural

# From here on an exit code is the shell's: a time-out, a program that is missing, a signal.
_FIRST_ABNORMAL_CODE = 124
CANNOT_START = (126, 127)
_LARGE_SKIPPED_SHARE = 0.25


@dataclass(frozen=True)
class Comparison:
    result: CheckResult
    new_failures: list[str]
    old_failures: list[str]
    blocks: bool
    headline: str


def fails(result: CheckResult) -> bool:
    """A report of failed tests counts even when the exit code hides it."""
    return result.code != 0 or bool(result.failing_tests)


def compare(result: CheckResult, baseline: CheckResult | None) -> Comparison:
    """Tolerates the baseline's failures one by one. Anything else that fails blocks."""
    if not fails(result):
        return Comparison(result, [], [], False, f"{result.command}: passed{_count(result)}")

    before = Counter(_failures(baseline)) if baseline and fails(baseline) else Counter()
    now = Counter(_failures(result))
    new = list((now - before).elements())
    old = list((now & before).elements())
    headline = f"{result.command}: failed with exit code {result.code}"
    if result.code == 0:
        headline = f"{result.command}: failed, although its exit code is 0"

    if baseline is None or not fails(baseline):
        if result.failing_tests:
            headline += f". New: {named(result.failing_tests)}"
        return Comparison(result, new, old, True, headline)
    if new:
        return Comparison(result, new, old, True, f"{headline}. New: {named(new)}")
    if reason := _other_reason(result, baseline):
        return Comparison(result, new, old, True, f"{headline}, and not as before this task: {reason}")
    return Comparison(result, new, old, False, f"{headline}, as it did before this task ({_extent(result)})")


def is_covered(result: CheckResult, accepted: CheckResult | None) -> bool:
    """Whether everything that fails in this baseline is among the failures that were accepted."""
    return not compare(result, accepted).blocks


def after_rerun(first: CheckResult, second: CheckResult) -> CheckResult:
    """The result of a check that failed and was run again. What passed in either run is flaky."""
    flaky = [test for test in first.failing_tests if _has_passed(test, second)]
    flaky += [test for test in second.failing_tests if _has_passed(test, first)]
    if not fails(second):
        # A test that failed and was then skipped or left out has not passed.
        if set(first.failing_tests) - set(flaky):
            return first
        return second.model_copy(update={"flaky": flaky or [first.command]})

    # The run that got further says more. Its output is the one to repair from.
    kept = second
    if first.tests and (not second.tests or (second.stopped_early and not first.stopped_early)):
        kept = first
    tests = dict(kept.tests)
    for test in flaky:
        if test in tests:
            tests[test] = "passed"
    merged = kept.model_copy(update={"tests": tests, "flaky": flaky})

    # Each run failed only in tests that passed in the other, so nothing is left to explain the exit code.
    is_explained = all(_failed_only_in(run, flaky) for run in (first, second))
    if is_explained and not _is_chain(first.command):
        return merged.model_copy(update={"code": 0})
    return merged


def remarks(results: list[CheckResult]) -> list[str]:
    """What a person should know about these checks, even if they pass."""
    found = []
    for result in results:
        command = one_line(result.command, 100)
        skipped = list(result.tests.values()).count("skipped")
        if result.flaky == [result.command]:
            found.append(f"{command}: flaky. It failed, and passed when run again.")
        elif result.flaky:
            found.append(f"{command}: flaky, failing in one of two runs: {named(result.flaky)}.")
        if result.stopped_early and result.code == 0:
            found.append(f"{command}: ended with exit code 0 before its tests had finished.")
        elif result.has_report and not result.tests:
            found.append(f"{command}: ran no test.")
        elif skipped and skipped >= len(result.tests) * _LARGE_SKIPPED_SHARE:
            found.append(f"{command}: skipped {skipped} of {plural(len(result.tests), 'test')}.")
        elif not result.tests and looks_like_tests(result.command):
            found.append(
                f"{command}: gave no results by test. If it can write JUnit files, "
                "name them in `commands.reports`."
            )
    return found


def _failures(result: CheckResult) -> list[str]:
    return result.failing_tests + result.findings


def _count(result: CheckResult) -> str:
    if not result.tests:
        return ""
    count = plural(len(result.tests), "test")
    if skipped := list(result.tests.values()).count("skipped"):
        count += f", {skipped} skipped"
    return f" ({count})"


def _is_abnormal(result: CheckResult) -> bool:
    # Mocha's exit code is the number of its failures.
    if result.code == len(result.failing_tests):
        return False
    return not 0 <= result.code < _FIRST_ABNORMAL_CODE


def _other_reason(result: CheckResult, baseline: CheckResult) -> str:
    """Why a failure with nothing new to name is still not the baseline's."""
    if result.code != baseline.code and (_is_abnormal(result) or not result.failing_tests):
        return f"its exit code was {baseline.code}"
    if baseline.tests and not result.tests:
        return "no test ran"
    if result.stopped_early:
        missed = [test for test, status in baseline.tests.items() if status == "passed"]
        missed = [test for test in missed if test not in result.tests]
        if missed or not baseline.stopped_early:
            return "it stopped before the end of its tests"
    if _failures(baseline) and not _failures(result):
        return "none of the old failures explains it"
    return ""


def _extent(result: CheckResult) -> str:
    """What is known about a tolerated failure, and what is not."""
    if result.code in CANNOT_START and not result.tests:
        return "a program could not start, so a new failure might not show"
    parts = []
    if result.failing_tests:
        parts.append(plural(len(result.failing_tests), "failing test"))
    if result.findings:
        parts.append(f"{plural(len(result.findings), 'finding')} in its output")
    if not parts:
        return "only the exit code is known, so a new failure would not show"
    extent = " and ".join(parts)
    if result.stopped_early or _is_abnormal(result):
        return f"{extent}; it did not run to its end, so a new failure might not show"
    if _is_chain(result.command):
        return f"{extent}; any step after the one that fails did not run"
    if not result.tests and looks_like_tests(result.command):
        return f"{extent}; with no results by test, a new failure might not show"
    return extent


def _has_passed(test: str, run: CheckResult) -> bool:
    """A file or class that failed as a whole has passed when its tests have."""
    if test in run.tests:
        return run.tests[test] == "passed"
    inside = [status for name, status in run.tests.items() if name.startswith((f"{test}::", f"{test}/"))]
    if inside:
        return "passed" in inside and not any(status in FAILING for status in inside)
    # A failed build, a hook or an uncaught error is named only when it fails.
    return test.endswith(")") and bool(run.tests) and not fails(run)


def _failed_only_in(run: CheckResult, tests: list[str]) -> bool:
    if run.findings or run.stopped_early or _is_abnormal(run):
        return False
    return bool(run.failing_tests) and set(run.failing_tests) <= set(tests)


def _is_chain(command: str) -> bool:
    """What follows a failed step of `test && lint` has never run."""
    return bool(re.search(r"&&|\n", command.strip()))
