"""The QA lap: an independent report on exactly this task's changes, made in a clean checkout."""

from vibe_racer import secrets
from vibe_racer.checks import prover
from vibe_racer.circuits.steps import PLAYBOOK, QaStep
from vibe_racer.documents import handover, markers, qa_verdict
from vibe_racer.documents.scan import scan
from vibe_racer.git.scope import Scope
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import handing_over, repair, writing
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Fail, Outcome, SendBack
from vibe_racer.sessions.assignment import Answer, Assignment
from vibe_racer.tasks import brief, transitions
from vibe_racer.tasks.stops import NOTHING_VERIFIED
from vibe_racer.tasks.work_records import EarlierReport
from vibe_racer.text import escaped, one_line, quoted
from vibe_racer.workspace import leftovers

_OUTDATED = "The code changed while QA ran, so its report is for the code as it was before."


def _ask(context: Context, step: QaStep, scope: Scope, results: str) -> Answer:
    task = context.task
    briefing = context.briefing
    (file,) = step.outputs
    names = [*task.circuit.inputs_of(step), PLAYBOOK]
    given = context.sessions.as_they_are(names)
    seat = step.seat or "qa_engineer"
    shared = briefing.untouched(seat, [name for name in names if name != PLAYBOOK])
    attached = [
        # What the builder may have changed goes here, and never in the system prompt.
        *briefing.documents([PLAYBOOK] if shared else names),
        briefing.generated("task.diff", secrets.mask(scope.diff()) or "(empty)"),
    ]
    earlier = task.records.load(EarlierReport)
    if earlier:
        attached.append(briefing.generated("the earlier QA report", earlier.report))
    if task.state.wishes.revising:
        attached += briefing.documents([file])
    prompt = briefing.prompt(
        "qa",
        step.label,
        attached,
        instructions=step.instructions.strip(),
        file=file,
        results=results,
        subjects=handing_over.subjects_to_match(context),
        has_changed_expectations=bool(task.state.evidence.expectations),
        has_builders_rules=shared is not None,
        earlier_note=earlier.note if earlier else None,
    )
    assignment = Assignment(
        name=step.label,
        lap=step.lap_name,
        seat=seat,
        rights=Rights("plan", shell=True),
        system=shared or briefing.system(seat, [], shell=True),
        prompt=prompt,
        given=given,
        collect=[file],
        follow_up=prompt if earlier else None,
    )
    with context.sessions.reading(step.label, scope.tip, shell=True) as checkout:
        (checkout.plan_folder / file).unlink(missing_ok=True)  # an earlier report must not pass for this one
        return context.sessions.ask_reader(assignment, checkout)


def _review(context: Context, step: QaStep) -> Outcome:
    task = context.task
    (file,) = step.outputs
    context.sessions.agent.require_ready()
    tree = context.verifier.snapshot()
    scope = context.worktree.scope(tree)
    report = context.verifier.check(tree)
    repair.note_flakes(context, report)
    proof = repair.prove_work(context, step, scope, report)
    if isinstance(proof, SendBack):
        return proof
    results = f"{report.markdown}\n\n### The proof\n\n{prover.in_full(proof)}"
    answer = _ask(context, step, scope, results)
    written = markers.without_completion(secrets.mask(answer.collected.get(file, "")))
    if not writing.is_written(written):
        return Fail(answer.why_unwritten([file]))
    risks = [comparison.headline for comparison in report.blocking] + report.remarks
    if not report.results:
        risks.append(NOTHING_VERIFIED)
    summary = one_line(qa_verdict.summary(written), 1500)
    handing_over.settle(context, step.label, handover.read(written).of("settled"))
    handing_over.take(context, step.label, answer.result.text, role="judges")
    if context.worktree.code() != tree:
        risks.append(_OUTDATED)
        written = f"**{_OUTDATED}** `vibe-racer revise {task.number}` has it looked at again.\n\n{written}"
    task.apply(transitions.reviewed, summary, [])
    task.apply(transitions.with_risks, risks)
    leftovers.note_as_risk(context.worktree)
    task.apply(transitions.wishes_met)
    task.note(f"{step.label}: wrote {file}")
    text = scan(written).appended(f"## Checks run by the pipeline\n\n{results}")
    if left := brief.left_undone(task.state):
        text = scan(text).appended("## Left undone\n\n" + "\n".join(f"- {escaped(line)}" for line in left))
    if (theirs := task.read(file)) and theirs != context.worktree.committed(file):
        text = scan(text).appended(f"## What this file held, uncommitted\n\n{quoted(theirs)}")
    return Advance(step.label, {file: text})


def run(context: Context, step: QaStep) -> Outcome:
    return context.log.lap(step.label, lambda: _review(context, step))
