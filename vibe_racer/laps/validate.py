"""A `validate` step: the project's checks, whose failure sends the work back."""

from dataclasses import replace

from vibe_racer.checks.report import Report
from vibe_racer.circuits import verdicts
from vibe_racer.circuits.steps import ValidateStep
from vibe_racer.laps import repair
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Outcome, Pause, SendBack
from vibe_racer.tasks import transitions


def _validate(context: Context, step: ValidateStep, name: str) -> Outcome:
    task = context.task
    back_to = verdicts.rework_stage(task.circuit, step)

    def give_up(report: Report) -> Pause:
        findings = [comparison.headline for comparison in report.blocking]
        task.apply(transitions.with_findings, findings)
        return repair.not_merge_ready(context, "the checks fail", findings, back_to)

    checked = repair.check_work(context, step, name, back_to, give_up)
    if isinstance(checked, SendBack):
        task.apply(transitions.step_ended, step.name, "changes_requested")
        return replace(checked, commit=step.label, may_repeat=step.on_changes is not None)
    task.apply(transitions.step_ended, step.name, "ok")
    task.apply(transitions.with_findings, [])
    task.note(f"{name}: {checked.summary}")
    return Advance(step.label)


def run(context: Context, step: ValidateStep) -> Outcome:
    context.require_baseline(step)
    name = context.name_of_pass(step)
    return context.log.lap(name, lambda: _validate(context, step, name))
