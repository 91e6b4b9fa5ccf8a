"""The last lap of `race`: a cleanup that must pass the checks, then the operator's release checklist."""

from vibe_racer.circuits import execution
from vibe_racer.circuits.execution import MAX_PASSES, Attempt
from vibe_racer.circuits.schema import Step
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import briefing, checks, conversation, transitions
from vibe_racer.laps.conversation import Talk
from vibe_racer.laps.documents import is_written, with_operator_edits
from vibe_racer.laps.oversight import Terms
from vibe_racer.laps.run import NeedsOperator, Run
from vibe_racer.tasks import brief
from vibe_racer.tasks.task import PLAYBOOK

_QA = "05_qa.md"


def _clean(run: Run, step: Step) -> None:
    task, state = run.task, run.task.state
    attempt = state.attempt = state.attempt or Attempt(row="cleanup")
    prompt = briefing.prompt(
        run,
        "cleanup",
        "cleanup",
        briefing.documents(task, [PLAYBOOK, _QA]),
        changed=brief.changed_files(run.scope().paths, str),
        failure=checks.report(checks.blocking(checks.last(run))) if attempt.failed_passes else "",
    )
    system = briefing.system(task, step.seat, step.inputs or [], shell=True)
    talk = Talk("cleanup", briefing.lap_of(step), step.seat, Rights("code", shell=True), system, prompt)
    conversation.session(run, talk, Terms("any", []))
    results = checks.verify(run)
    if failing := checks.blocking(results):
        state.attempt = execution.after_failed_checks(attempt)
        task.record(f"cleanup: {failing[0].headline}")
    else:
        state.attempt, state.cleaned = None, True
        task.record(f"cleanup: done, {'checked' if results else 'not verified'}")
    task.save()


def _decide(run: Run, step: Step) -> None:
    task, (file,) = run.task, step.outputs
    prompt = briefing.prompt(
        run,
        "decision",
        "decision checklist",
        briefing.documents(task, [PLAYBOOK, _QA, *([file] if task.state.revising else [])]),
        branch=task.branch,
        changed=brief.changed_files(run.scope().paths, str),
        results="\n".join(f"- {line}" for line in brief.validation(task)),
    )
    system = briefing.system(task, "release_manager", step.inputs or [], shell=False)
    talk = Talk(
        "decision checklist", briefing.lap_of(step), "release_manager", Rights("plan"), system, prompt
    )
    outcome, _ = conversation.session(run, talk, Terms("none", step.outputs, shell=False))
    if not is_written(task, file):
        raise conversation.wrote_nothing(outcome, [file])
    task.state.cleaned = False
    task.record(f"decision checklist: wrote {file}")
    transitions.move(run, task.circuit.after(step.name), step.label, with_operator_edits(task, [file]))


def run_lap(run: Run, step: Step) -> None:
    state = run.task.state
    if state.cleaned or state.revising:
        return run.lap("decision checklist", lambda: _decide(run, step))
    if state.attempt and state.attempt.failed_passes >= MAX_PASSES:
        why = f"The checks still fail after {MAX_PASSES} passes at the cleanup."
        raise NeedsOperator(
            "checks", checks.pause_for(checks.last(run), "cleanup", why, ["Fix what the output shows."])
        )
    conversation.get_ready(run, shell=True)
    checks.require_baseline(run, "cleanup")
    return run.lap(
        "cleanup: repair" if state.attempt and state.attempt.failed_passes else "cleanup",
        lambda: _clean(run, step),
    )
