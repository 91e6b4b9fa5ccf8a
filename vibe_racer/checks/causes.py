"""Why a command fails on the base's code, and whether it ran at all."""

import re

from vibe_racer.evidence import baseline
from vibe_racer.evidence.results import CheckResult, named
from vibe_racer.processes.bounded import TIMED_OUT
from vibe_racer.text import one_line
from vibe_racer.workspace.missing import missing_program

TESTS_LEFT_OUT = "false the-tests-are-left-out"
"""The check that `init` writes when no test can run. It fails, so that a task pauses before it spends."""
_REMEDY = re.compile(r"`sandbox\.allow_")
_LOCATED_FINDING = re.compile(
    r"^\s*\S+\.\w+[:(]\d+[:,)]|^\s+\d+:\d+\s+(?:error|warning)|^\s*--> \S+:\d", re.M
)
_ERROR = re.compile(r"error|fail|cannot|can't|not found|denied", re.I)


def remedies(result: CheckResult) -> list[str]:
    """The narrow settings that would lift what the sandbox blocked."""
    return [note for note in result.notes if _REMEDY.search(note)]


def has_run(result: CheckResult, *, is_tests: bool) -> bool:
    """Whether it did its job, even if that was to find faults. Only then can a new fault be told apart."""
    if not baseline.fails(result):
        return not (is_tests and result.has_report and not result.tests)
    if result.code == TIMED_OUT:
        return False
    if is_tests:
        return "passed" in result.tests.values()
    return bool(_LOCATED_FINDING.search(result.output))


def evident(result: CheckResult) -> str | None:
    """The cause, where the result alone shows it."""
    if result.command == TESTS_LEFT_OUT:
        return (
            "The project's tests could not run, so nothing would verify the work. The comments in "
            ".vibe-racer.yml say why. Fix that, and put their command in place of this one."
        )
    if result.code == TIMED_OUT:
        return "It did not end within `limits.command_minutes`."
    if not baseline.fails(result):
        return "It ran no test."
    return missing_program(result.code, result.output)


def _what_fails(result: CheckResult) -> str:
    if result.failing_tests:
        return named(result.failing_tests, 3)
    lines = [line for line in result.output.splitlines() if line.strip()]
    telling = next(filter(_ERROR.search, lines), lines[-1] if lines else f"exit code {result.code}")
    return one_line(telling, 160)


def by_comparison(confined: CheckResult, by_hand: CheckResult) -> str:
    """`by_hand` is the same command on the same code, outside the sandbox."""
    if baseline.fails(by_hand) and not _got_further(by_hand, confined):
        return evident(by_hand) or f"It fails outside the sandbox too: {_what_fails(by_hand)}"
    proposals = remedies(confined) or [
        f"No narrower setting was found than to add `{confined.command}` to `sandbox.unconfined`."
    ]
    return " ".join([f"The sandbox is the cause ({_what_fails(confined)}).", *proposals])


def _got_further(by_hand: CheckResult, confined: CheckResult) -> bool:
    passing = (test for test, status in by_hand.tests.items() if status == "passed")
    return any(confined.status_of(test) != "passed" for test in passing)


def without_comparison(result: CheckResult) -> str:
    """For a task, which runs nothing outside the sandbox that the settings do not name."""
    if cause := evident(result):
        return cause
    if remedies(result):
        return "The sandbox blocked something that it needs."
    return "`vibe-racer doctor --trial` shows whether it fails outside the sandbox too."
