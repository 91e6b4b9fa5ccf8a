"""Leaving a pit stop or a pause, once the operator's tick stands."""

from vibe_racer.circuits.schema import Step
from vibe_racer.documents import questions
from vibe_racer.documents.table import read_table
from vibe_racer.git import peek
from vibe_racer.laps import commit, routing
from vibe_racer.laps.run import Run
from vibe_racer.tasks import standing, stops, workspace
from vibe_racer.tasks.stops import Stop
from vibe_racer.tasks.task import PLAYBOOK


def _catch_up_with_base(run: Run) -> bool:
    """False while the task waits for another's merge. One begun before the first commit gains that too."""
    task, state = run.task, run.task.state
    base = standing.merged_base(task) if state.after else state.base_branch
    if base is None:
        return False
    rootless = (
        not state.after
        and peek.commit_of(task.project.top, base)
        and not peek.ask(task.worktree, "merge-base", "HEAD", base)
    )
    if state.after or rootless:
        workspace.refork(task, base)
        state.after = None
        task.save()
    return True


def _advance(run: Run, stop: Stop, step: Step) -> None:
    task, state = run.task, run.task.state
    for note in stop.notes if step.expects == "sign_off" else []:
        run.say("info", note)
    documents = {} if stop.ticked else {stop.file: stop.document.with_ticks(stop.markers[-1:], True)}
    task.record(
        f"{stop.file}: " + ("approved by the operator" if stop.ticked else "accepted automatically (--auto)")
    )
    state.stage = task.circuit.after(step.name)
    state.asked = len(questions.answers(stop.document)) if step.expects == "answers" else None
    if state.stage == "done":
        commit.conclude(run, "complete", documents)
    else:
        task.transact(documents)


def _resume(run: Run, stop: Stop) -> None:
    task, state, documents = run.task, run.task.state, {}
    if stop.file == PLAYBOOK and state.pause_kind in ("milestone", None):
        table, state.attempt = read_table(stop.document.text, PLAYBOOK), None
        if (row := table.find(state.operator_milestone)) and row.status == "needs_operator":
            documents[PLAYBOOK] = table.with_status(row, "done" if row.operator else "pending")
        state.resumed_at = row.id if row and not row.operator and row.status != "done" else None
    elif state.pause_kind == "checks":
        state.attempt = None
    state.stage = state.paused_stage or "ready_to_execute"
    if state.pause_kind == "verdict":
        routing.start_pass(task, state.stage)
    task.record(f"the operator resumed from {state.operator_milestone}")
    state.paused_stage = state.pause_kind = state.operator_reason = state.operator_milestone = None
    task.transact(documents)


def leave(run: Run) -> bool:
    """Whether the task moved."""
    stop = stops.current(run.task)
    assert stop is not None
    if not (stop.ticked or stop.is_automatic) or stop.faults:
        return False
    if run.task.state.stage == "need_objective" and not _catch_up_with_base(run):
        return False
    commit.operator_edits(run)
    run.sessions_left = None
    run.show(stop.file, stop.document.text)
    if stop.step:
        _advance(run, stop, stop.step)
    else:
        _resume(run, stop)
    return True
