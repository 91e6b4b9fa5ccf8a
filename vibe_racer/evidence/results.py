"""The stored results of a check and of a proof. Quick commands import this, so it needs only pydantic."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

# error: the test could not be imported, compiled or collected. An expected failure or a todo is skipped.
TestStatus = Literal["passed", "failed", "error", "skipped"]

FAILING = ("failed", "error")
# Stands for every test when a runner stopped before it could name one, as after a failed build.
WHOLE_SUITE = "(the whole suite)"


def named(names: list[str], limit: int = 5) -> str:
    """The first few names, on one line of bounded length."""
    shown = []
    for name in names[:limit]:
        if len(name) > 160:
            name = f"{name[:60]}…{name[-99:]}"
        shown.append(name)
    text = ", ".join(shown)
    if len(names) > limit:
        text += f" and {len(names) - limit} more"
    return text


def _briefly(names: list[str]) -> str:
    """As many as fit on a line of the verdict, and at least one."""
    fitting = (count for count in range(5, 1, -1) if len(", ".join(names[:count])) <= 160)
    return named(names, next(fitting, 1))


def _tests(count: int, singular: str, plural: str) -> str:
    if count == 1:
        return f"1 test {singular}"
    return f"{count} tests {plural}"


class _Record(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True, extra="ignore")


class CheckResult(_Record):
    """One run of one command. Test IDs and findings compare across checkouts.

    A test's ID is its file or package, its groups and its name, joined by `::`.
    """

    command: str
    code: int
    output: str
    notes: list[str] = []
    tests: dict[str, TestStatus] = {}
    findings: list[str] = []
    flaky: list[str] = []
    has_report: bool = False  # a test runner reported, even if it found no test
    stopped_early: bool = False  # a test runner did not reach the end of its suite

    @property
    def failing_tests(self) -> list[str]:
        return [test for test, status in self.tests.items() if status in FAILING]

    def status_of(self, test: str) -> TestStatus | None:
        """The test's own status, or that of the class, file or folder which kept it from running."""
        if test in self.tests:
            return self.tests[test]
        for end in range(len(test) - 1, 0, -1):
            if test.startswith(("::", "/", "["), end):
                status = self.tests.get(test[:end])
                if status not in (None, "passed"):
                    return status
        return self.tests.get(WHOLE_SUITE)


class Proof(_Record):
    """Whether tests notice a change, and whether the base's own tests still hold."""

    is_needed: bool
    tests_written: bool
    proving: list[str] = []  # fail while running on the base's code, and pass now
    proving_by_import: list[str] = []  # cannot run there, as for want of a name, and pass now
    changed_expectations: list[str] = []
    proving_checks: list[str] = []  # those of the two lists above that are whole commands, not tests
    hollow: list[str] = []  # fail on the base's code, but check nothing of the change
    passing_anyway: list[str] = []  # new or changed, and pass on the base's code too
    flaky: list[str] = []  # failed in a run of the proof, and passed when that was repeated
    check_files: list[str] = []  # the changed files that define the checks
    held: int = 0  # the base's tests that passed then and still do
    failing_before: int = 0

    @property
    def is_proven(self) -> bool:
        """True also for a change that needs no proof. Changed expectations are a separate question."""
        return not self.is_needed or bool(self.proving or self.proving_by_import)

    @property
    def why_unproven(self) -> str:
        """Empty when the change is proven."""
        if self.is_proven:
            return ""
        reasons = ["No test fails without this change."]
        if self.hollow:
            reasons = [
                "No test shows what this change does. These fail without it, but assert nothing "
                f"about the changed code: {_briefly(self.hollow)}."
            ]
        if self.passing_anyway and self.tests_written:
            reasons.append(f"These pass on the base's code too: {_briefly(self.passing_anyway)}.")
        if not self.tests_written:
            reasons.append("No test was written or changed.")
        elif not self.hollow and not self.passing_anyway:
            reasons.append("The checks reported no result for a new or changed test.")
        return " ".join(reasons)

    @property
    def lines(self) -> list[str]:
        """The proof in a few lines of plain text."""
        lines = self._lines_on_change() + self._lines_on_base()
        if self.flaky:
            lines.append(f"Set aside as flaky, failing in one of two runs: {_briefly(self.flaky)}.")
        return lines

    def _lines_on_change(self) -> list[str]:
        if not self.is_needed:
            return ["Only prose or tests changed, which needs no proof."]
        if not self.is_proven:
            return [self.why_unproven]
        lines = []
        if tests := [test for test in self.proving if test not in self.proving_checks]:
            count = _tests(
                len(tests), "fails without this change and passes", "fail without this change and pass"
            )
            lines.append(f"{count} with it: {_briefly(tests)}.")
        if tests := [test for test in self.proving_by_import if test not in self.proving_checks]:
            count = _tests(len(tests), "passes", "pass")
            lines.append(
                f"{count} with this change and cannot run without it, "
                f"which is weaker evidence than a failed assertion: {_briefly(tests)}."
            )
        if self.proving_checks:
            lines.append(
                "Fails without this change and passes with it, by its exit code alone, "
                f"which is weaker evidence than a named test: {_briefly(self.proving_checks)}."
            )
        return lines

    def _lines_on_base(self) -> list[str]:
        changed = self.changed_expectations
        if changed:
            line = f"Changed expectations ({len(changed)}): {named(changed)}."
        elif self.held > 1 and not self.failing_before:
            line = f"All {self.held} tests of the base hold."
        elif self.held > 1:
            line = f"All {self.held} passing tests of the base hold."
        elif self.held:
            line = "The base's one passing test holds."
        else:
            line = "The base has no passing test that is known by name."
        if self.failing_before:
            line += f" {_tests(self.failing_before, 'was', 'were')} failing before."
        if self.check_files:
            return [line, f"The change also alters how the checks run, in {named(self.check_files)}."]
        return [line]
