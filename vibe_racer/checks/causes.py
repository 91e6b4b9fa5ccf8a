"""Why a command fails on the base's code, and whether it ran at all."""

import re

from vibe_racer.evidence import baseline
from vibe_racer.evidence.results import FAILING, CheckResult, named
from vibe_racer.processes.bounded import TIMED_OUT
from vibe_racer.text import one_line, plural
from vibe_racer.workspace.missing import missing_program

TESTS_LEFT_OUT = "false the-tests-are-left-out"
"""The check that `init` writes when no test can run. It fails, so that a task pauses before it spends."""
_REMEDY = re.compile(r"`sandbox\.allow_")
_LOCATED_FINDING = re.compile(
    r"^\s*\S+\.\w+[:(]\d+[:,)]|^\s+\d+:\d+\s+(?:error|warning)|^\s*--> \S+:\d", re.M
)
_ERROR = re.compile(r"error|fail|cannot|can't|not found|denied", re.I)
# Lines that may hold such a word, and still do not say what went wrong.
_BESIDE_THE_POINT = re.compile(
    r"^\s*>?\s*\d*\s*[|│]|\s[|│]\s|^\s*\d+ [-+] "  # an excerpt of source, or a table
    r"|^\s+at |^\s*(?:= )?(?:help|note):|^\s*(?:ok\b|[✓✔>])|^FAIL$|fixable"
    r"|\b0 (?:errors|fail)|\bfail\w*:? +0\b"
    r"|^g?make(?:\[\d+\])?: \*\*\* \[|ELIFECYCLE|Command failed with exit code"  # a task runner's
    r"|^npm (?:error|ERR!)(?:$| (?:code|errno|path|command|workspace|location|Lifecycle"
    r"|A complete log|Log files|You can rerun)\b| +/)"
)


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


def could_not_start(result: CheckResult) -> bool:
    """Whether it checked nothing, for want of a program."""
    if not baseline.fails(result) or result.tests or _LOCATED_FINDING.search(result.output):
        return False
    if result.command == TESTS_LEFT_OUT or result.code in baseline.CANNOT_START:
        return True
    return missing_program(result.code, result.output) is not None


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
    """A chain of steps ends at the one that fails, so the output is read from its end."""
    if result.failing_tests:
        return named(result.failing_tests, 3)
    lines = [line for line in result.output.splitlines() if line.strip()]
    for line in reversed(lines):
        if _LOCATED_FINDING.match(line) and len(result.findings) > 1:
            return plural(len(result.findings), "finding")
        if _ERROR.search(line) and not _BESIDE_THE_POINT.search(line[:500]):
            return one_line(line, 160)
    return one_line(lines[-1], 160) if lines else f"exit code {result.code}"


def by_comparison(confined: CheckResult, by_hand: CheckResult) -> str:
    """`by_hand` is the same command on the same code, outside the sandbox."""
    harm = _harm_of_sandbox(confined, by_hand)
    if harm is None:
        return evident(by_hand) or f"It fails outside the sandbox too: {_what_fails(by_hand)}"
    proposals = remedies(confined) or [
        f"No narrower setting was found than to add `{confined.command}` to `sandbox.unconfined`."
    ]
    return " ".join([f"The sandbox is the cause ({harm}).", *proposals])


def _harm_of_sandbox(confined: CheckResult, by_hand: CheckResult) -> str | None:
    """What goes wrong only inside it. A name that is merely absent there may differ in every run."""
    if not baseline.fails(by_hand):
        return _what_fails(confined)
    passing = [test for test, status in by_hand.tests.items() if status == "passed"]
    if only_inside := [test for test in passing if confined.status_of(test) in FAILING]:
        return named(only_inside, 3)
    is_cut_short = confined.stopped_early or not confined.tests
    if passing and is_cut_short and len(confined.tests) < len(by_hand.tests):
        return f"it ran {len(confined.tests)} of {plural(len(by_hand.tests), 'test')} there"
    return None


def without_comparison(result: CheckResult) -> str:
    """For a task, which runs nothing outside the sandbox that the settings do not name."""
    if cause := evident(result):
        return cause
    if could_not_start(result):
        return "Its program could not be started."
    if remedies(result):
        return "The sandbox blocked something that it needs."
    return "`vibe-racer doctor --trial` shows whether it fails outside the sandbox too."
