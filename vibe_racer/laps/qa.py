"""The QA lap: an independent report on exactly this task's changes, with the real results of the checks."""

from vibe_racer import secrets
from vibe_racer.circuits.schema import Step
from vibe_racer.documents import markers, questions
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import briefing, checks, conversation, transitions, weakening
from vibe_racer.laps.conversation import Talk
from vibe_racer.laps.documents import is_written
from vibe_racer.laps.oversight import Terms
from vibe_racer.laps.run import Run
from vibe_racer.tasks.stops import NOTHING_VERIFIED
from vibe_racer.tasks.task import PLAYBOOK
from vibe_racer.text import escaped, one_line


def _review(run: Run, step: Step) -> None:
    task, (file,) = run.task, step.outputs
    conversation.get_ready(run, shell=True)
    results = checks.current(run)
    diff = secrets.mask(run.scope().diff())
    warnings = weakening.warnings(diff, run.settings.commands.checks)
    attached = [
        *briefing.documents(task, [PLAYBOOK]),
        briefing.generated(task, "task.diff", diff or "(empty)"),
    ]
    if earlier := task.recall("sent_back"):
        attached.append(briefing.generated(task, "the earlier QA report", earlier["report"]))
    values = {"results": checks.report(results), "warnings": warnings, "earlier_note": earlier.get("note")}
    talk = Talk(
        step.label,
        briefing.lap_of(step),
        step.seat,
        Rights("plan", shell=True),
        briefing.system(task, step.seat, step.inputs or [], shell=True),
        briefing.prompt(run, "qa", step.label, attached, **values),
    )
    outcome, _ = conversation.session(run, talk, Terms("none", step.outputs))
    if not is_written(task, file):
        raise conversation.wrote_nothing(outcome, [file])
    failing = [result.headline for result in results if result.code] if results else [NOTHING_VERIFIED]
    task.state.risks = [
        *failing,
        *warnings,
        *(risk for risk in task.state.risks if risk.startswith(conversation.UNDONE)),
    ]
    section = f"## Checks run by the pipeline\n\n{checks.report(results)}"
    if warnings:
        section += "\n\n### Changes to the tests and checks\n\n" + "\n".join(
            f"- {escaped(w)}" for w in warnings
        )
    task.state.summary = one_line(secrets.mask(questions.opening(task.read(file))), 1500) or None
    task.record(f"{step.label}: wrote {file}")
    report = markers.before_completion(task.read(file), section)
    transitions.move(run, task.circuit.after(step.name), step.label, {file: report})


def run_lap(run: Run, step: Step) -> None:
    run.lap(step.label, lambda: _review(run, step))
