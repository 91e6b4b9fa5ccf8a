"""The one way to `done`: the checks and the proof of the final tree, whatever the circuit's shape."""

from vibe_racer.checks.report import Report
from vibe_racer.circuits import verdicts
from vibe_racer.circuits.steps import GATE, Gate, QaStep
from vibe_racer.documents import qa_verdict
from vibe_racer.documents.pause import Notice
from vibe_racer.errors import Halt
from vibe_racer.evidence.results import Proof
from vibe_racer.git.scope import Scope
from vibe_racer.laps import repair
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Outcome, Pause, SendBack
from vibe_racer.tasks import stops, transitions, undone
from vibe_racer.text import escaped, plural
from vibe_racer.workspace import leftovers

_NO_CHECKS = "nothing was verified, since no checks are configured"


def _refuse(context: Context, step: Gate, refusal: Pause) -> Outcome:
    """Nothing is spent on a repair unasked: the last change may well be the operator's own."""
    task = context.task
    if task.state.review.ruling == "one_more_pass" and verdicts.can_build(task.circuit, step):
        return SendBack(verdicts.rework_stage(task.circuit, step), by=step.name, otherwise=None)
    return refusal


def _as_findings(context: Context) -> list[str]:
    """The changed expectations that nobody has accepted."""
    return [f"Changed expectation: {line}" for line in context.task.state.evidence.expectations[:30]]


def _ask_about_expectations(context: Context, step: Gate) -> Pause:
    task = context.task
    changed = task.state.evidence.expectations
    why = (
        f"{plural(len(changed), 'expectation')} of the base's own tests changed, which a person must accept."
    )
    choices = (
        f"If each is meant, accept them with `vibe-racer tick {task.number} --accept`. "
        "If not, tick the box, and the work goes back to have them restored."
    )
    notes = [*(f"Changed expectation: {escaped(line)}" for line in changed[:200]), choices]
    task.apply(transitions.with_findings, _as_findings(context))
    return Pause(
        "expectations", Notice(step.name, why, notes=notes), reason="it changes the base's expectations"
    )


def _verdict(context: Context, scope: Scope, report: Report, proof: Proof) -> str:
    caveats = []
    if failing := [comparison.result.command for comparison in report.failing_as_before]:
        caveats.append(f"failing as before this task: {', '.join(failing)}")
    why_unproven = None
    if not scope.paths:
        why_unproven = "nothing was changed"
    elif not report.results and proof.is_needed:
        why_unproven = _NO_CHECKS
    elif not report.results:
        caveats.append(_NO_CHECKS)
    elif not proof.is_proven:
        why_unproven = "no test fails without the change"
    state = context.task.state
    verdict = undone.qualified(state, verdicts.wording(state.review.results, why_unproven, caveats))
    is_overruled = state.circuit.of_kind(QaStep) and qa_verdict.objects(state.review.summary or "")
    if is_overruled and verdict.startswith("merge-ready"):
        return "accepted by the operator against QA's advice" + verdict.removeprefix("merge-ready")
    return verdict


def _finish(context: Context, scope: Scope, verdict: str) -> Outcome:
    task = context.task
    if uncommitted := context.worktree.uncommitted_code():
        raise Halt(
            f"{task.worktree} holds work that could not be committed, such as {uncommitted[0]}. "
            "Mend what the pre-commit hook says of it; the task's end waits for that."
        )
    task.apply(transitions.judged, verdict, scope.tip)
    task.note(f"{verdict}, with {plural(len(scope.paths), 'file')} changed")
    return Advance("complete")


def preview(context: Context) -> None:
    """The verdict that the gate would give now, for a task that can land before it gets there."""
    task = context.task
    tree = context.verifier.snapshot()
    report = context.verifier.check(tree)
    scope = context.worktree.scope(tree)
    proof = context.prover.prove(scope, report)
    verdict = _verdict(context, scope, report, proof)
    if report.blocking:
        verdict = "not merge-ready: the checks fail"
    elif silent := verdicts.silent_decider(task.circuit, task.state.review.results):
        verdict = f"not merge-ready: {silent.label} gave no verdict"
    elif task.state.evidence.expectations:
        verdict = "not merge-ready: it changes the base's expectations, which you have yet to accept"
    elif left := undone.still_open(task.state):
        verdict = f"not merge-ready: {plural(len(left), 'thing')} left undone"
    elif stops.unbuilt_milestones(task, GATE):
        verdict = "not merge-ready: a milestone is not built"
    task.apply(transitions.judged, verdict, tree)


def run(context: Context, step: Gate) -> Outcome:
    task = context.task
    report = context.verifier.verify()
    tree = context.verifier.snapshot()
    # Without checks there are no results for this tree to belong to. With them, it must be the one checked.
    if report.results and not report.blocking:
        report = context.verifier.check(tree)
    failures = [comparison.headline for comparison in report.blocking]
    review = task.state.review
    is_still_accepted = review.was_accepted and (not failures or tree == review.judged_tree)
    is_taken_as_it_is = review.ruling == "as_it_is" or is_still_accepted
    if failures and not is_taken_as_it_is:
        task.apply(transitions.with_findings, failures)
        return _refuse(context, step, repair.not_merge_ready(context, "the checks fail", failures, step.name))
    scope = context.worktree.scope(tree)
    if is_taken_as_it_is:
        context.prover.prove(scope, report)  # or the brief would keep the proof of an earlier tree
        findings = list(dict.fromkeys([*task.state.review.findings, *failures, *_as_findings(context)]))
        task.apply(transitions.with_findings, findings)
        verdict = f"accepted by the operator as it is, with {plural(len(findings), 'open finding')}"
    else:
        if silent := verdicts.silent_decider(task.circuit, task.state.review.results):
            return repair.not_merge_ready(context, f"{silent.label} gave no verdict", [], silent.name)
        if refusal := repair.refuse_undone_work(context, step):
            return _refuse(context, step, refusal)
        proof = repair.prove_work(context, step, scope, report)
        if isinstance(proof, SendBack):
            return proof
        if task.state.evidence.expectations:
            return _refuse(context, step, _ask_about_expectations(context, step))
        task.apply(transitions.with_findings, [])
        verdict = _verdict(context, scope, report, proof)
    task.apply(transitions.with_risks, report.remarks)
    leftovers.note_as_risk(context.worktree)
    context.commit_code()
    has_new_rows = not is_taken_as_it_is and stops.unbuilt_milestones(task, step)
    if has_new_rows or context.worktree.code() != tree:  # the operator was at work meanwhile
        return Advance(to=step.name)
    return _finish(context, scope, verdict)
