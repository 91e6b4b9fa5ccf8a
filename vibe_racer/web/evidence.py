"""What stands beside a diff: the proof, the checks, and what the reviewers concluded."""

from collections.abc import Sequence
from dataclasses import dataclass

from vibe_racer.checks.report import Report
from vibe_racer.circuits.steps import QaStep
from vibe_racer.evidence import baseline
from vibe_racer.evidence.baseline import Comparison
from vibe_racer.tasks import brief
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import LastChecks
from vibe_racer.text import printable

_MAX_OUTPUT = 20_000


@dataclass(frozen=True)
class Check:
    headline: str
    output: str
    tone: str


@dataclass(frozen=True)
class Evidence:
    proof: Sequence[str]
    checks: list[Check]
    without_checks: list[str]
    """What the state says of them, where their results are not kept."""
    reviewer: str
    summary: str | None
    findings: Sequence[str]
    risks: Sequence[str]

    @property
    def lines(self) -> list[str]:
        return [
            *self.proof,
            *self.findings,
            *self.risks,
            *self.without_checks,
            *(check.headline for check in self.checks),
        ]


def _check(comparison: Comparison) -> Check:
    tone = "good"
    if baseline.fails(comparison.result):
        tone = "bad" if comparison.blocks else "warn"
    return Check(comparison.headline, printable(comparison.result.output[-_MAX_OUTPUT:]).strip(), tone)


def of(task: Task) -> Evidence:
    state = task.state
    last = task.records.load(LastChecks) or LastChecks([])
    checks = [_check(comparison) for comparison in Report(last.results, last.tolerated).comparisons]
    without_checks = [] if checks else brief.validation(task)
    said = [*(check.headline for check in checks), *without_checks]
    return Evidence(
        proof=state.evidence.proof,
        checks=checks,
        without_checks=without_checks,
        reviewer="QA's verdict" if state.circuit.of_kind(QaStep) else "Summary",
        summary=state.review.summary,
        findings=state.review.findings,
        risks=[risk for risk in state.review.risks if risk not in said],
    )
