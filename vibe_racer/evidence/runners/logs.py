"""Results by test from the output of `go test` and `cargo test`, which take no plug-ins."""

import json
import re
from collections import Counter

from vibe_racer.evidence.results import TestStatus
from vibe_racer.evidence.runners.report import Report

_MAX_NOTES = 10
_STATUS: dict[str, TestStatus] = {
    "PASS": "passed",
    "FAIL": "failed",
    "SKIP": "skipped",
    "ok": "passed",
    "FAILED": "failed",
    "ignored": "skipped",
}
_GO_START = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)$")
_GO_MESSAGE = re.compile(r" +\S+\.go:\d+: ")
# A test that prints without a newline puts its text in front of its result.
_GO_TEST = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_GO_PACKAGE = re.compile(r"(ok|FAIL|\?) *\t(\S+)(?:\t| \[(build|setup) failed\])")
_CARGO_TARGET = re.compile(r" +Running (unittests )?(\S+) \(.*/([^/]+)-[0-9a-f]{16}\)$| +Doc-tests (\S+)$")
_CARGO_TEST = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b")
_CARGO_DOCTEST = re.compile(r"(.+?) - (.*?) ?\(line \d+\)")


def read(text: str, report: Report) -> None:
    """Beside another runner's results, such lines count only in a project of that language."""
    lines = [line for line in text.split("\n") if len(line) < 2000]
    is_alone = not report.has_runner
    if is_alone or (report.cwd / "go.mod").exists():
        _read_go([_from_json(line) for line in lines], report)
    if is_alone or (report.cwd / "Cargo.toml").exists():
        _read_cargo(lines, report)


def _from_json(line: str) -> str:
    """`go test -json` wraps each line of the usual output."""
    if not line.startswith('{"Time"'):
        return line
    try:
        event = json.loads(line)
    except ValueError, RecursionError:
        return line
    return str(event.get("Output", "")).rstrip("\n")


def _read_go(lines: list[str], report: Report) -> None:
    """A package is named only after its tests. None is a test that started and has not ended."""
    tests: dict[str, TestStatus | None] = {}
    said: dict[str, list[str]] = {}
    running = ""
    for line in lines:
        if match := _GO_START.search(line):
            running = match[1]
            tests.setdefault(running, None)
        elif _GO_MESSAGE.match(line):
            said.setdefault(running, []).append(line)
        elif match := _GO_TEST.search(line):
            # The list of passing tests may push a failure's message out of the shortened output.
            if match[1] == "FAIL" and match[2] in said and len(report.notes) < _MAX_NOTES:
                report.notes.append(report.stable(f"{match[2]}: {' '.join(said.pop(match[2])[-3:])}"))
            if tests.get(match[2]) != "failed":
                tests[match[2]] = _STATUS[match[1]]
        elif line.startswith("panic: ") and tests:
            report.stopped_early = True
        elif match := _GO_PACKAGE.match(line):
            report.has_runner = True
            outcome, package, unbuilt = match.groups()
            for name, status in tests.items():
                if status is None and outcome == "FAIL":
                    status = "failed"
                report.add(f"{package}::{name.replace('/', '::')}", status or "skipped")
            if unbuilt:
                report.add(package, "error")
            elif outcome == "FAIL" and not {"failed", None} & set(tests.values()):
                report.add(package, "failed")
            tests = {}


def _read_cargo(lines: list[str], report: Report) -> None:
    target = ""
    is_running = False
    doctests: Counter[str] = Counter()
    for line in lines:
        if match := _CARGO_TARGET.match(line):
            is_unit, file, crate, documented = match.groups()
            target = documented or (crate if is_unit else file)
            report.has_runner = True
            is_running = True
        elif is_running and (match := _CARGO_TEST.match(line)):
            test = f"{target}::{match[1]}"
            # The examples of one item differ only by their line, so their failures are counted.
            if doctest := _CARGO_DOCTEST.match(match[1]):
                test = f"{doctest[1]}::{doctest[2]} (doc)"
                doctests[test] += match[2] == "FAILED"
                if match[2] == "FAILED" and doctests[test] > 1:
                    test += f" {doctests[test]}"
            report.add(test, _STATUS[match[2]])
        elif line.startswith("test result: "):
            is_running = False
        elif target and line.startswith("error: test failed, to rerun pass"):
            # Without --no-fail-fast, Cargo does not go on to the next target.
            report.stopped_early |= not any(
                "targets failed" in o or "target failed" in o for o in lines[-30:]
            )
    report.stopped_early |= is_running
