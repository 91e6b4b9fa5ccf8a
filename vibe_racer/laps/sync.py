"""The laps of a merge: settling its conflicts in a clean checkout, and repairing what it broke."""

from dataclasses import replace

from pydantic import BaseModel, Field

from vibe_racer import secrets
from vibe_racer.checks.report import Report
from vibe_racer.circuits.execution import Attempt
from vibe_racer.circuits.steps import OBJECTIVE, PLAYBOOK, Step
from vibe_racer.errors import Problem
from vibe_racer.evidence import leftovers
from vibe_racer.git import files as git_files
from vibe_racer.git import history, merging, trees
from vibe_racer.git.repo import Repo
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import repair
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Outcome, Pause, SendBack
from vibe_racer.prompts import Attachment
from vibe_racer.sessions.assignment import Assignment
from vibe_racer.tasks import brief, delivering, transitions
from vibe_racer.tasks.work_records import AllowedChanges
from vibe_racer.text import one_line
from vibe_racer.workspace.base import Workspace
from vibe_racer.workspace.syncing import Incoming

LAP = "sync"
_SEAT = "engineer"
_RIGHTS = Rights("code", shell=True)
_MAX_CONFLICTS = 200
_MAX_PURPOSES = 20_000
_REWRITTEN = (
    "Its history was rewritten, and no longer has the commits below. What they brought should go, but not "
    "what the task itself needs."
)


class Resolution(BaseModel):
    summary: str = Field("", description="How you settled each conflict, in a sentence or two")
    question: str = Field("", description="Only if the two sides cannot both hold: what a person must decide")


def _other_side(context: Context, purposes: str) -> Attachment:
    text = secrets.mask(purposes.strip()[:_MAX_PURPOSES]) or "(No commit of theirs explains this.)"
    return context.briefing.generated("what the other side was for", text)


def _new_files(checkout: Workspace, known: list[str]) -> list[str]:
    """Without build output and the like."""
    new = [path for path in set(git_files.untracked(checkout.repo)) - set(known) if not path.endswith("/")]
    unwanted = tuple(leftovers.left_out(checkout.path, new))
    return [path for path in new if not path.startswith(unwanted)]


def _assignment(context: Context, incoming: Incoming, marked: list[str]) -> Assignment:
    task = context.task
    briefing = context.briefing
    merge = incoming.merge
    checkout = Repo(task.project.top)
    purposes = merging.purposes(checkout, incoming.ours, incoming.theirs, merge.conflicts)
    if incoming.dropped:
        dropped = merging.purposes(checkout, incoming.theirs, incoming.dropped, merge.conflicts)
        purposes += f"\n\n{_REWRITTEN}\n\n{dropped}"
    prompt = briefing.prompt(
        "conflicts",
        "conflicts",
        [_other_side(context, purposes)],
        other=incoming.name,
        ours=incoming.ours[:12],
        theirs=incoming.theirs[:12],
        description=brief.description(task.state),
        conflicts=merge.conflicts,
        remarks=merge.remarks,
        top="../" * len(task.project.prefix.parts),
        marked=marked,
        note=None,
        revising=False,
    )
    system = briefing.system(_SEAT, [OBJECTIVE], shell=True)
    assignment = Assignment("conflicts", LAP, _SEAT, _RIGHTS, system, prompt, takes_notes=False)
    return replace(assignment, schema=Resolution.model_json_schema(), failed_attempts=int(bool(marked)))


def _one_pass(context: Context, incoming: Incoming, tree: str, marked: list[str]) -> tuple[str, Resolution]:
    """The tree as a session leaves it, without what set-up made."""
    worktree = context.worktree
    conflicts = incoming.merge.conflicts
    plans = context.task.project.plans_in_repo
    # Set-up could not read a manifest that has markers, so they arrive after it.
    unmarked = worktree.code_of(trees.with_paths_from(worktree.repo, tree, incoming.ours, conflicts))
    worktree.pin("unmarked", unmarked)
    with context.sessions.reading("conflicts", unmarked, shell=True) as checkout:
        differing = set(trees.changed_paths(checkout.repo, unmarked, tree))
        git_files.restore(checkout.repo, tree, differing & set(conflicts))
        before = trees.tracked_code(checkout.repo, plans)
        worktree.pin("marked", before)
        untracked = git_files.untracked(checkout.repo)
        answer = context.sessions.ask_reader(_assignment(context, incoming, marked), checkout)
        git_files.stage(checkout.repo, _new_files(checkout, untracked))
        after = trees.tracked_code(checkout.repo, plans)
    tree = trees.with_paths_from(
        worktree.repo, tree, after, trees.changed_paths(worktree.repo, before, after)
    )
    worktree.pin("merge", tree)
    if answer.result.failure:
        raise Problem(answer.why_unwritten(["an answer"]))
    return tree, Resolution.model_validate(answer.result.structured or {})


def _still_marked(context: Context, incoming: Incoming, tree: str) -> list[str]:
    edited = trees.changed_paths(context.worktree.repo, incoming.merge.tree, tree)
    paths = sorted({*incoming.merge.conflicts, *edited})
    return merging.with_new_markers(context.task.project.top, tree, (incoming.ours, incoming.theirs), paths)


def _resolve(context: Context, incoming: Incoming) -> str:
    task = context.task
    tree = incoming.merge.tree
    marked: list[str] = []
    for _ in range(context.pass_limit):
        # A new line in the history also keeps an earlier answer from being reused without its edits.
        task.note(f"{incoming.name} conflicts in {', '.join(marked or incoming.merge.conflicts)}")
        tree, resolution = _one_pass(context, incoming, tree, marked)
        if resolution.question.strip():
            raise Problem(f"The conflicts need your decision: {one_line(resolution.question, 1000)}")
        marked = _still_marked(context, incoming, tree)
        if not marked:
            files = ", ".join(incoming.merge.conflicts)
            risk = f"A session settled conflicts with {incoming.name} in {files}. {resolution.summary}"
            task.apply(transitions.with_risks, [one_line(secrets.mask(risk), 900)])
            return tree
    raise Problem(f"Conflict markers were left in {', '.join(marked[:10])} after pass {context.pass_limit}.")


def resolve(context: Context, incoming: Incoming) -> str:
    """The merged tree, with no marker in it."""
    count = len(incoming.merge.conflicts)
    if count > _MAX_CONFLICTS:
        raise Problem(f"{count} files conflict, and a lap takes on no more than {_MAX_CONFLICTS}.")
    return context.log.lap("sync: conflicts", lambda: _resolve(context, incoming))


def _repair(context: Context, failure: str) -> None:
    briefing = context.briefing
    parents = history.arrivals(context.worktree.repo)
    purposes = merging.purposes(context.worktree.repo, *parents, []) if parents else ""
    prompt = briefing.prompt(
        "after_merge",
        "repair after a merge",
        [_other_side(context, purposes)],
        description=brief.description(context.task.state),
        failure=failure,
        findings=[],
        revising=False,
    )
    system = briefing.system(_SEAT, [OBJECTIVE], shell=True)
    assignment = Assignment("repair after a merge", LAP, _SEAT, _RIGHTS, system, prompt, takes_notes=False)
    attempt = context.task.state.progress.attempt
    if attempt and attempt.failed_passes > 1:  # the first failure was the merge's, and no session's
        assignment = replace(assignment, follow_up=prompt, failed_attempts=attempt.failed_passes - 1)
    context.sessions.ask(assignment, AllowedChanges([], may_edit="its_own", frozen=[PLAYBOOK]))


def _give_up(context: Context, report: Report) -> Pause:
    why = f"The checks still fail on the merged code after pass {context.pass_limit}."
    notice = report.notice(LAP, why, ["Fix what the output shows, or tick to buy another round of repairs."])
    return Pause("checks", notice, reason="the checks fail on the merged code")


def _check(context: Context, step: Step) -> Outcome | None:
    task = context.task
    task.apply(transitions.attempting, task.state.progress.attempt or Attempt(row=LAP))
    if failure := repair.failure_to_repair(context):
        _repair(context, failure)
    checked = repair.check_work(context, step, LAP, step.name, lambda report: _give_up(context, report))
    if isinstance(checked, SendBack):
        return checked
    shown = task.state.evidence.expectations
    context.prover.prove(context.worktree.scope(context.verifier.snapshot()), checked)
    task.apply(transitions.attempting, None)
    task.apply(delivering.merge_checked)
    task.note(f"after the merge: {checked.summary}")
    # An advance also takes back a tick, which was given for other code.
    if failure or task.state.evidence.expectations != shown:
        return Advance("repair after the merge" if failure else None, to=step.name)
    return None


def check(context: Context, step: Step) -> Outcome | None:
    """The checks and the proof on the merged code. None if they leave the task as it was."""
    name = "sync: repair" if repair.failure_to_repair(context) else "sync: checks"
    return context.log.lap(name, lambda: _check(context, step))
