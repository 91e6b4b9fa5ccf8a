"""What the operator is told at each of the execution lap's stops."""

from dataclasses import replace

from vibe_racer.checks.report import Report
from vibe_racer.circuits.steps import PLAN, PLAYBOOK
from vibe_racer.documents import pause
from vibe_racer.documents.gates import read_gate
from vibe_racer.documents.pause import Notice
from vibe_racer.documents.table import Row, Table
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Pause
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import LastSession
from vibe_racer.text import plural

_BY_HAND = "or edit the Execution Status table: split the row, reword it, or mark it done."


def _at_row(table: Table, row: Row, notice: Notice, *, agent_wrote_it: bool = False) -> Pause:
    documents = {PLAYBOOK: table.with_status(row, "needs_operator")}
    return Pause("milestone", notice, documents, agent_wrote_it=agent_wrote_it)


def _last_session(task: Task) -> LastSession:
    """The last session on the row in hand, if it has had one."""
    last = task.records.load(LastSession)
    return last if last and task.state.progress.attempt else LastSession()


def _after_sessions(task: Task, row: Row, notice: Notice) -> Notice:
    """With what the agent last said, and what would lift a block that it met."""
    last = _last_session(task)
    notes = [*last.remedies, *notice.notes]
    if (task.state.progress.resumed_at or "").casefold() == row.key:
        notes.append(f"This is a re-pause: {row.id} was resumed, tried again, and stopped again.")
    verify = f"That {row.id} can now be finished, and that the checks pass."
    return replace(notice, said=last.said, notes=list(dict.fromkeys(notes)), verify=verify)


def _agent_wrote_a_block(task: Task, table: Table) -> bool:
    attempt = task.state.progress.attempt
    return attempt is not None and len(pause.headings(table.document)) > attempt.blocks


def gate(context: Context, table: Table, row: Row) -> Pause:
    planned = read_gate(context.task.read(PLAN), row.id)
    items = planned.items or [f"Do {row.label}."]
    verify = planned.verification or "The plan gives no check, so your tick is taken as the answer."
    return _at_row(table, row, Notice(row.id, f"{row.label} is an operator gate.", items, verify=verify))


def backstop(context: Context, table: Table, row: Row) -> Pause:
    why = f"This drive's safety limit on sessions is used up before {row.label}."
    items = [f"See why the milestones take so many sessions. Go on as it is, {_BY_HAND}"]
    return _at_row(table, row, Notice(row.id, why, items, verify=f"Nothing. {row.id} gets one more session."))


def declared(context: Context, table: Table, row: Row) -> Pause:
    agent_wrote_it = _agent_wrote_a_block(context.task, table)
    stated = pause.stated_reason(table.document.text) if agent_wrote_it else ""
    notice = Notice(row.id, stated or f"{row.label} needs you.", [f"Do what the agent asks, {_BY_HAND}"])
    return _at_row(table, row, _after_sessions(context.task, row, notice), agent_wrote_it=agent_wrote_it)


def _kind_of_stall(context: Context) -> str:
    if _last_session(context.task).failure == "turns":
        return "The session ran out of turns (`max_turns`)."
    if changed := context.worktree.uncommitted_code():
        return f"The agent changed files ({', '.join(changed[:5])}) but left the row open."
    return "The agent changed nothing, whatever it said, and left the row open."


def stalled(context: Context, table: Table, row: Row) -> Pause:
    task = context.task
    attempt = task.state.progress.attempt
    stall = _kind_of_stall(context)
    why = f"{row.label} is not done after {plural(attempt.stalls if attempt else 1, 'session')}. {stall}"
    notes = []
    if "owner" not in table.columns:
        notes.append(
            "This table has no Owner column. If this step is yours, add one, with a row owned by `operator`."
        )
    notice = Notice(row.id, why, [f"Clear the obstacle, {_BY_HAND}"], stall, notes=notes)
    return _at_row(
        table, row, _after_sessions(task, row, notice), agent_wrote_it=_agent_wrote_a_block(task, table)
    )


def failing(context: Context, table: Table, row: Row, report: Report) -> Pause:
    passes = "1 pass" if context.pass_limit == 1 else f"{context.pass_limit} passes"
    why = f"The checks still fail after {passes} at {row.label}."
    notice = report.notice(row.id, why, [f"Fix what the output shows, {_BY_HAND}"])
    return _at_row(table, row, _after_sessions(context.task, row, notice))


def in_doubt(row: Row, doubts: list[str]) -> Pause:
    """The change stays, since it may be the operator's. No row is skipped on a script's word."""
    why = f"While a command of {row.label} ran, someone {', '.join(dict.fromkeys(doubts))}."
    items = ["If that was you, go on. If not, a script of the agent's did it: put the table right first."]
    return Pause("approval", Notice(row.id, why, items))


def stashed(task: Task, row: Row) -> Pause:
    """The checks could pass on what is left, and the row would be done with half of its work missing."""
    why = f"`git stash` ran in the worktree while {row.label} was being built, and may have taken its work."
    items = [f"Unless the stash holds only your own changes, run `git -C {task.worktree} stash pop`."]
    return Pause("approval", Notice(row.id, why, items))
