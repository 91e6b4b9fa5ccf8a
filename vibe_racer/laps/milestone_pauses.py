"""What the operator is told at each of the execution lap's stops."""

from dataclasses import replace
from typing import Any

from vibe_racer.circuits.execution import MAX_PASSES, Action
from vibe_racer.documents import pause
from vibe_racer.documents.gates import read_gate
from vibe_racer.documents.pause import Pause
from vibe_racer.documents.table import Row, Table
from vibe_racer.laps import checks, transitions
from vibe_racer.laps.run import Run
from vibe_racer.tasks.task import PLAN, PLAYBOOK
from vibe_racer.text import plural

_BY_HAND = "or edit the Execution Status table: split the row, reword it, or mark it done."


def _kind_of_stall(last: dict[str, Any]) -> str:
    if last.get("failure") == "turns":
        return "The session ran out of turns (`max_turns`)."
    if changed := last.get("changed"):
        return f"The agent changed files ({', '.join(changed[:5])}) but left the row open."
    return "The agent changed nothing, whatever it said, and left the row open."


def _block(run: Run, table: Table, row: Row, action: Action, agent_wrote_it: bool) -> Pause:
    task, last = run.task, run.task.recall("last_session")
    if action == "gate":
        gate = read_gate(task.read(PLAN), row.id)
        verify = gate.verification or "The plan gives no check, so your tick is taken as the answer."
        return Pause(
            row.id, f"{row.label} is an operator gate.", gate.items or [f"Do {row.label}."], verify=verify
        )
    if action == "backstop":
        why = f"This drive's safety limit on sessions is used up before {row.label}."
        items = [f"See why the milestones take so many sessions. Go on as it is, {_BY_HAND}"]
        return Pause(row.id, why, items, verify=f"Nothing. {row.id} gets one more session.")
    if action == "failing":
        why = f"The checks still fail after {MAX_PASSES} passes at {row.label}."
        block = checks.pause_for(checks.last(run), row.id, why, [f"Fix what the output shows, {_BY_HAND}"])
    elif action == "declared":
        why = (
            pause.stated_reason(table.document.text) if agent_wrote_it else ""
        ) or f"{row.label} needs you."
        block = Pause(row.id, why, [f"Do what the agent asks, {_BY_HAND}"])
    else:
        sessions = plural(task.state.attempt.stalls if task.state.attempt else 1, "session")
        stall = _kind_of_stall(last)
        block = Pause(
            row.id,
            f"{row.label} is not done after {sessions}. {stall}",
            [f"Clear the obstacle, {_BY_HAND}"],
            stall,
        )
        if "owner" not in table.columns:
            block.notes.append(
                "This table has no Owner column. "
                "If this step is yours, add one, with a row owned by `operator`."
            )
    if (task.state.resumed_at or "").casefold() == row.key:
        block.notes.append(f"This is a re-pause: {row.id} was resumed, tried again, and stopped again.")
    said, remedies = (last.get("said", ""), last.get("remedies", [])) if task.state.attempt else ("", [])
    verify = f"That {row.id} can now be finished, and that the checks pass."
    return replace(block, said=said, notes=list(dict.fromkeys(remedies + block.notes)), verify=verify)


def pause_at(run: Run, table: Table, row: Row, action: Action, agent_wrote_it: bool) -> None:
    agent_wrote_it &= action in ("declared", "stalled")
    block = _block(run, table, row, action, agent_wrote_it)
    run.task.state.attempt = None
    documents = {PLAYBOOK: table.with_status(row, "needs_operator")}
    transitions.wait_for_operator(run, "milestone", block, documents, agent_wrote_it=agent_wrote_it)
