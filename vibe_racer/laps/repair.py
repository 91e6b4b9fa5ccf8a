"""Check, then send back for repair: once, for milestones, the cleanup, `validate` steps and reviews."""

from collections.abc import Callable
from dataclasses import replace

from vibe_racer.checks.report import Report
from vibe_racer.circuits import verdicts
from vibe_racer.circuits.steps import GATE, Step
from vibe_racer.evidence.proof import runs_tests
from vibe_racer.evidence.results import Proof
from vibe_racer.git.scope import Scope
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Pause, SendBack
from vibe_racer.tasks import transitions, undone
from vibe_racer.text import escaped, one_line, plural

_ASK_FOR_PROOF = (
    "Make at least one test fail on the code as it was and pass with the change, by asserting on the "
    "behaviour that changed. If the change is not meant to alter behaviour, say so, and change nothing."
)


def note_flakes(context: Context, report: Report) -> None:
    """Only the last results reach the brief by themselves."""
    names = [one_line(name, 200) for result in report.results for name in result.flaky]
    context.task.apply(transitions.flaked, names)


def check_work(
    context: Context, step: Step, label: str, to: str, give_up: Callable[[Report], Pause]
) -> Report | SendBack:
    """Run the hook and the checks. A failure goes back to the step `to`, until the passes are used up."""
    report = context.verifier.verify()
    note_flakes(context, report)
    if not report.blocking:
        return report
    context.task.note(f"{label}: {report.summary}")
    return SendBack(to, by=step.name, otherwise=give_up(report))


def failure_to_repair(context: Context) -> str:
    """For the prompt of a session whose earlier pass failed the checks."""
    attempt = context.task.state.progress.attempt
    return context.verifier.last().for_repair if attempt and attempt.failed_passes else ""


def not_merge_ready(context: Context, reason: str, findings: list[str], resume_at: str) -> Pause:
    """The pause at which the operator buys another pass, takes the work as it is, or drops it."""
    task = context.task
    why = f"Not merge-ready after pass {task.state.review.passes}: {reason}."
    notice = context.verifier.last().notice(task.state.stage, why, [])
    choices = (
        "Tick the box to buy one more pass. "
        f"Or take the work as it is with `vibe-racer tick {task.number} --accept`, "
        f"or abandon it with `vibe-racer drop {task.number}`."
    )
    notes = [*(f"Open finding: {escaped(finding)}" for finding in findings), *notice.notes, choices]
    return Pause("verdict", replace(notice, notes=notes), resume_at=resume_at, reason=reason)


def refuse_undone_work(context: Context, step: Step) -> Pause | None:
    """The pause for work that was left undone, if any is still open."""
    task = context.task
    if not (findings := undone.as_findings(task.state)):
        return None
    task.apply(transitions.with_findings, findings)
    return not_merge_ready(context, f"{plural(len(findings), 'thing')} left undone", findings, step.name)


def prove_work(context: Context, step: Step, scope: Scope, report: Report) -> Proof | SendBack:
    """Prove the change. If tests were written and none notices it, the work goes back, once."""
    task = context.task
    proof = context.prover.prove(scope, report)
    could_be_proven = proof.tests_written and any(map(runs_tests, report.results)) and not report.blocking
    may_ask = not task.state.evidence.proof_requested and verdicts.can_build(task.circuit, step)
    if task.state.change.keeps_behaviour:  # its builder has given the answer already, and it ends unproven
        return proof
    if proof.is_proven or not could_be_proven or not may_ask:
        return proof
    task.apply(transitions.proof_requested)
    task.apply(transitions.with_findings, [f"{proof.why_unproven} {_ASK_FOR_PROOF}"])
    task.note(f"sent back, since the tests prove nothing: {proof.why_unproven}")
    return SendBack(verdicts.rework_stage(task.circuit, step), by=GATE.name, otherwise=None, is_counted=False)
