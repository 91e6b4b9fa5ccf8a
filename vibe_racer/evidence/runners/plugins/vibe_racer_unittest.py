# mypy: ignore-errors
# ruff: noqa: PTH110, PTH118, PTH100
# This runs in the project's own Python, which may be much older than ours.
"""Reports the results of unittest's text runner, which Django's runner uses too."""

import functools
import os
import re
import sys

import vibe_racer_record

_STATUS = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "failed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
}


def attach(runner_module):
    run = runner_module.TextTestRunner.run

    @functools.wraps(run)
    def run_and_report(runner, suite):
        record = vibe_racer_record.claim()
        if record is None:
            return run(runner, suite)
        make_result = runner._makeResult
        runner._makeResult = lambda: _listen(make_result(), record)
        finished = False
        try:
            result = run(runner, suite)
            finished = not result.shouldStop
            return result
        finally:
            del runner._makeResult
            record.close(finished)

    runner_module.TextTestRunner.run = run_and_report


def _listen(result, record):
    for method in _STATUS:
        if hasattr(result, method):
            setattr(result, method, functools.partial(_report, record, method, getattr(result, method)))
    return result


def _report(record, method, original, test, *details, **named):
    status = _STATUS[method]
    error = details[-1] if details else None
    if status == "failed" and isinstance(error, tuple):
        status = vibe_racer_record.failure(f"{error[0].__name__}: {error[1]}")
    if status == "failed" and type(test).__name__ == "_FailedTest":
        status = "error"
    if method != "addSubTest" or error is not None:
        record.add(*_locate(getattr(test, "test_case", test)), status)
    return original(test, *details, **named)


def _locate(test):
    """The file of a test, and its names inside that file."""
    kind = type(test)
    if kind.__module__ == "unittest.loader":  # a module that failed to import, or skipped itself
        return _split(test._testMethodName)
    holder = re.fullmatch(r"\w+ \((.+)\)", str(test.id()))  # setUpClass and its like
    return _split(holder.group(1) if holder else str(test.id()))


def _split(dotted):
    parts = dotted.split(".")
    for end in range(len(parts), 0, -1):
        file = _file_of(parts[:end], is_whole=end == len(parts))
        if file:
            return os.path.abspath(file), parts[end:]
    return "", [dotted]


def _file_of(parts, is_whole):
    module = sys.modules.get(".".join(parts))
    if module is not None or not is_whole:
        return getattr(module, "__file__", None)
    for folder in sys.path:
        stem = os.path.join(folder, *parts)
        for candidate in (stem + ".py", stem):
            if os.path.exists(candidate):
                return candidate
    return None
