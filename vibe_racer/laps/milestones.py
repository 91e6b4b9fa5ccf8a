"""The execution lap: one session for each milestone, and the pipeline's own checks after each."""

from dataclasses import replace

from vibe_racer.circuits import execution
from vibe_racer.circuits.execution import Attempt
from vibe_racer.circuits.steps import PLAN, PLAYBOOK, MilestonesStep
from vibe_racer.documents import pause
from vibe_racer.documents.gates import read_gate
from vibe_racer.documents.table import Row, Table, read_table
from vibe_racer.errors import Problem
from vibe_racer.git import history
from vibe_racer.git.repo import GitError, Repo
from vibe_racer.github import gate_checks
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import handing_over, milestone_pauses, repair, replan
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Outcome, SendBack
from vibe_racer.sessions.assignment import Assignment
from vibe_racer.tasks import milestone_costs, transitions
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import AllowedChanges, LastSession
from vibe_racer.text import one_line, quoted

_PAUSES = {
    "gate": milestone_pauses.gate,
    "declared": milestone_pauses.declared,
    "stalled": milestone_pauses.stalled,
    "backstop": milestone_pauses.backstop,
}


def _table(task: Task) -> Table:
    return read_table(task.read(PLAYBOOK), task.shown(PLAYBOOK))


def _fetch(context: Context) -> str:
    """The sandbox has no credentials, so the pipeline refreshes the refs that a gate's check reads."""
    try:
        history.fetch(Repo(context.task.project.top))
    except GitError as error:
        context.log.say("warning", one_line(str(error)))
        return "The pipeline's `git fetch` failed, so the remote refs may be stale."
    return "The pipeline has just run `git fetch`."


def _to_confirm(task: Task, gate: Row) -> tuple[str, str, list[str]]:
    """A gate's label, its verification, and what that gave where it needs the operator's `gh` login."""
    project = task.project
    verification = read_gate(task.read(PLAN), gate.id).verification
    base = task.base_branch
    return gate.label, verification, gate_checks.run(verification, project.top, base, project.search_path)


def _assignment(
    context: Context, step: MilestonesStep, table: Table, row: Row, attempt: Attempt
) -> Assignment:
    task = context.task
    briefing = context.briefing
    specifications = [name for name in task.circuit.inputs_of(step) if name != PLAYBOOK]
    given = context.sessions.as_they_are([*specifications, PLAYBOOK])
    gates = []
    if not attempt.failed_passes:
        gates = execution.trailing_operator_rows(table.rows[: table.rows.index(row)])
    last = task.records.load(LastSession) or LastSession()
    title = f"milestone {row.label}"
    playbook = briefing.documents([PLAYBOOK])
    failure = repair.failure_to_repair(context)
    findings = task.state.review.findings if task.state.review.sent_back_by else []
    is_resumed = (task.state.progress.resumed_at or "").casefold() == row.key
    prompt = briefing.prompt(
        "execute",
        title,
        playbook,
        instructions=step.instructions.strip(),
        row=row,
        plan=PLAN if task.has(PLAN) else PLAYBOOK,
        gates=[_to_confirm(task, gate) for gate in gates],
        fetched=_fetch(context) if gates else "",
        resumed=is_resumed,
        said=quoted(last.said[-4000:]) if attempt.stalls and last.said else "",
        failure=failure,
        findings=findings,
    )
    follow_up = None
    if failure or findings or attempt.stalls:
        follow_up = briefing.prompt(
            "go_on", title, playbook, with_handover=False, row=row, failure=failure, findings=findings
        )
    elif is_resumed:
        follow_up = prompt
    system = briefing.for_builders(step.seat, specifications)
    briefing.note_if_untouched(system, step)
    return Assignment(
        name=row.id,
        lap=step.lap_name,
        seat=step.seat,
        rights=Rights("code", shell=True),
        system=system,
        prompt=prompt,
        given=given,
        follow_up=follow_up,
        failed_attempts=attempt.failed_passes + attempt.stalls + bool(findings),
    )


def _take_handover(context: Context, row: Row, message: str) -> None:
    """While a row is open, the row itself says that its work is not done."""
    now = _table(context.task).find(row.id)
    is_open = now is not None and now.status != "done"
    handing_over.take(context, row.id, message, role="plans" if is_open else "builds")
    context.task.save()


def _keep_cost(task: Task, step: MilestonesStep, rows: list[Row]) -> None:
    built = sum(row.status == "done" and not row.operator for row in rows)
    if spent := task.state.ledger.spend.get(step.lap_name):
        milestone_costs.keep(task, milestone_costs.Built(built, spent.usd))


def _work(context: Context, step: MilestonesStep, table: Table, row: Row) -> Outcome:
    task = context.task
    attempt = task.state.progress.attempt
    if not attempt or attempt.row.casefold() != row.key:
        attempt = Attempt(row=row.id)
    attempt = replace(attempt, blocks=len(pause.headings(table.document)))
    task.apply(transitions.attempting, attempt)
    allowed = AllowedChanges([], row=row.id, may_edit="its_own")
    checkout = Repo(task.project.top)
    stashes = history.stashes(checkout, task.branch)
    answer = context.sessions.ask(_assignment(context, step, table, row, attempt), allowed)
    task.records.save(LastSession(answer.result.text, answer.result.failure, answer.result.remedies))
    _take_handover(context, row, answer.result.text)
    if answer.doubts:
        return milestone_pauses.in_doubt(row, answer.doubts)
    if history.stashes(checkout, task.branch) - stashes:
        return milestone_pauses.stashed(task, row)
    table = _table(task)
    now = table.find(row.id)
    if now and now.status == "done":
        return _verify(context, step, now)
    if now and now.status == "needs_operator":
        return Advance(to=step.name)
    task.note(f"{row.label}: the session ended with the row still open")
    if now and attempt.failed_passes:  # a repair uses up a pass, and never counts as a stall
        give_up = milestone_pauses.failing(context, table, now, context.verifier.last())
        return SendBack(step.name, by=step.name, otherwise=give_up)
    task.apply(transitions.stalled)
    return Advance(to=step.name)


def _verify(context: Context, step: MilestonesStep, row: Row) -> Outcome:
    task = context.task

    def as_it_is_now() -> tuple[Table, Row]:
        """The operator may have edited the playbook while the checks ran."""
        table = _table(task)
        if (found := table.find(row.id)) is None:
            raise Problem(f"{row.id} was deleted from {task.shown(PLAYBOOK)}, and its work fails the checks.")
        return table, found

    checked = repair.check_work(
        context,
        step,
        row.label,
        step.name,
        lambda report: milestone_pauses.failing(context, *as_it_is_now(), report),
    )
    if isinstance(checked, SendBack):
        table, row = as_it_is_now()
        return replace(checked, documents={PLAYBOOK: table.with_status(row, "in_progress")})
    if context.sessions.has_news_for(row.id):
        return Advance(to=step.name)
    task.apply(transitions.resumed_at, None)
    task.apply(transitions.sent_back_by, None)
    task.apply(transitions.wishes_met)
    task.note(f"{row.label}: done, {checked.summary}")
    rows = _table(task).rows
    done = sum(other.status == "done" for other in rows)
    _keep_cost(task, step, rows)
    context.log.say("summary", f"{row.id} is done: {done} of {len(rows)} milestones.")
    return Advance(row.id, to=step.name)


def _finish(context: Context, step: MilestonesStep, table: Table) -> Outcome:
    task = context.task
    built = [row for row in table.rows if not row.operator]
    if task.state.review.sent_back_by and built:  # a later step wants more, so the last milestone reopens
        task.note(f"{built[-1].label}: reopened")
        return Advance(documents={PLAYBOOK: table.with_status(built[-1], "in_progress")}, to=step.name)
    if left := [row.label for row in table.rows if row.status != "done"]:
        context.log.say("info", f"Left for you, after the race: {', '.join(left)}.")
    task.apply(transitions.resumed_at, None)
    task.apply(transitions.wishes_met)
    task.note("execution complete")
    return Advance("execution complete")


def run(context: Context, step: MilestonesStep) -> Outcome:
    """One move. The engine comes back for the next, so each starts from the table as it then is."""
    task = context.task
    log = context.log
    if task.state.wishes.revising:
        return log.lap("new milestones", lambda: replan.run(context, step))
    table = _table(task)
    log.show("milestones", table.markdown)
    log.reporter.show_progress(sum(row.status == "done" for row in table.rows) / len(table.rows))
    backstop = context.backstop
    if backstop.left is None:
        backstop.left = (
            execution.session_limit(table.rows) if backstop.override is None else backstop.override
        )
    progress = task.state.progress
    move = execution.next_move(table.rows, progress.attempt, progress.resumed_at, backstop.left)
    if (row := move.row) is None:
        return _finish(context, step, table)
    if move.action in _PAUSES:
        return _PAUSES[move.action](context, table, row)
    if move.action == "verify" and not context.sessions.has_news_for(row.id):
        _take_handover(context, row, context.sessions.paid_text(row.id) or "")  # a crash came in between
        return log.lap(f"{row.label}: checks", lambda: _verify(context, step, row))
    context.sessions.get_ready(shell=True)
    context.verifier.require_baseline(row.id)
    if move.action == "work":
        backstop.left -= 1
    name = f"{row.label}: repair" if move.action == "repair" else row.label
    return log.lap(name, lambda: _work(context, step, table, row))
