"""The execution lap: one session for each milestone, and the pipeline's own checks after each."""

from vibe_racer.circuits import execution
from vibe_racer.circuits.execution import Attempt
from vibe_racer.circuits.schema import Step
from vibe_racer.documents import pause
from vibe_racer.documents.gates import read_gate
from vibe_racer.documents.scan import scan
from vibe_racer.documents.table import Row, Table, read_table
from vibe_racer.errors import Problem
from vibe_racer.git.repo import GitError
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import briefing, checks, commit, conversation, milestone_pauses, transitions
from vibe_racer.laps.conversation import Talk
from vibe_racer.laps.oversight import Terms
from vibe_racer.laps.run import Run
from vibe_racer.tasks.task import PLAN, PLAYBOOK, Task
from vibe_racer.text import one_line, quoted

_FETCH_SECONDS = 30


def _table(task: Task) -> Table:
    return read_table(task.read(PLAYBOOK), task.shown(PLAYBOOK))


def _gates_before(table: Table, row: Row) -> list[Row]:
    earlier = table.rows[: table.rows.index(row)]
    return execution.trailing_operator_rows(earlier)


def _fetch(run: Run) -> str:
    """The sandbox has no credentials, so the pipeline refreshes the refs that a gate's check reads."""
    try:
        run.repo.run("fetch", "--quiet", seconds=_FETCH_SECONDS)
    except GitError as error:
        run.say("warning", one_line(str(error)))
        return "The pipeline's `git fetch` failed, so the remote refs may be stale."
    return "The pipeline has just run `git fetch`."


def _talk(run: Run, step: Step, table: Table, row: Row, attempt: Attempt) -> Talk:
    task, last = run.task, run.task.recall("last_session")
    gates = [] if attempt.failed_passes else _gates_before(table, row)
    resumed = (task.state.resumed_at or "").casefold() == row.key
    name = f"milestone {row.label}"
    prompt = briefing.prompt(
        run,
        "execute",
        name,
        briefing.documents(task, [PLAYBOOK]),
        row=row,
        gates=[(gate.label, read_gate(task.read(PLAN), gate.id).verification) for gate in gates],
        fetched=_fetch(run) if gates else "",
        resumed=resumed,
        said=quoted(last["said"][-4000:]) if attempt.stalls and last.get("said") else "",
        failure=checks.report(checks.blocking(checks.last(run))) if attempt.failed_passes else "",
    )
    system = briefing.system(task, step.seat, step.inputs or [], shell=True)
    return Talk(row.id, briefing.lap_of(step), step.seat, Rights("code", shell=True), system, prompt)


def _work(run: Run, step: Step, table: Table, row: Row) -> None:
    task, state = run.task, run.task.state
    if not state.attempt or state.attempt.row.casefold() != row.key:
        state.attempt = Attempt(row=row.id)
    attempt = state.attempt
    attempt.blocks = len(pause.headings(table.document))
    outcome, watch = conversation.session(
        run, _talk(run, step, table, row, attempt), Terms("any", [], row=row.id)
    )
    changed = [path for path in watch.changed if not path.startswith(f"{task.plan_dir}/")]
    task.keep(
        "last_session",
        said=outcome.text,
        changed=changed[:20],
        failure=outcome.failure,
        remedies=outcome.remedies,
    )
    now = _table(task).find(row.id)
    if now and now.status == "done":
        _verify(run, now)
    elif not now or now.status != "needs_operator":
        state.attempt = execution.after_unfinished(attempt)
        task.record(f"{row.label}: the session ended with the row still open")
        task.save()


def _verify(run: Run, row: Row) -> None:
    task, state = run.task, run.task.state
    assert state.attempt is not None
    results = checks.verify(run)
    if failing := checks.blocking(results):
        state.attempt = execution.after_failed_checks(state.attempt)
        task.record(f"{row.label}: reopened, since {failing[0].headline}")
        table = _table(task)
        task.transact({PLAYBOOK: table.with_status(table.find(row.id) or row, "in_progress")})
        return
    state.attempt = state.resumed_at = state.note = None
    passed = "not verified" if not results else "no new check fails" if state.tolerated else "the checks pass"
    task.record(f"{row.label}: done, {passed}")
    commit.conclude(run, row.id)
    rows = _table(task).rows
    run.say(
        "summary", f"{row.id} is done: {sum(r.status == 'done' for r in rows)} of {len(rows)} milestones."
    )


def _replan(run: Run, step: Step) -> None:
    """Turn the operator's feedback on the QA report into new milestones."""
    task = run.task
    report = task.circuit.step(task.circuit.after(step.name)).outputs
    attached = briefing.documents(task, [PLAYBOOK, *report])
    prompt = briefing.prompt(run, "replan", "new milestones", attached, revising=False)
    system = briefing.system(task, step.seat, step.inputs or [], shell=False)
    talk = Talk("new milestones", "plan", step.seat, Rights("plan"), system, prompt)
    outcome, _ = conversation.session(run, talk, Terms("none", [], shell=False))
    if not (added := [row.id for row in _table(task).rows if row.status != "done" and not row.operator]):
        raise Problem(f"The session added no milestone to {PLAYBOOK}. It said: {one_line(outcome.text)}")
    task.record(f"feedback on the QA report became {', '.join(added)}")
    task.keep("sent_back", note=task.state.note or "", report="\n\n".join(map(task.read, report)))
    transitions.move(run, step.name, "new milestones", dict.fromkeys(report))


def _finish(run: Run, step: Step, table: Table) -> None:
    if left := [row.label for row in table.rows if row.status != "done"]:
        run.say("info", f"Left for you, after the race: {', '.join(left)}.")
    run.task.state.attempt = run.task.state.resumed_at = None
    run.task.record("execution complete")
    transitions.move(run, run.task.circuit.after(step.name), "execution complete")


def run_lap(run: Run, step: Step) -> None:
    """One move. The engine comes back for the next, so each starts from the table as it then is."""
    task, state = run.task, run.task.state
    if state.revising:
        return run.lap("new milestones", lambda: _replan(run, step))
    table = _table(task)
    run.show("milestones", table.markdown)
    run.show_progress(sum(row.status == "done" for row in table.rows) / len(table.rows))
    if run.sessions_left is None:
        run.sessions_left = (
            execution.session_limit(table.rows) if run.max_sessions is None else run.max_sessions
        )
    move = execution.next_move(table.rows, state.attempt, state.resumed_at, run.sessions_left)
    if (row := move.row) is None:
        return _finish(run, step, table)
    if move.action == "verify":
        return run.lap(f"{row.label}: checks", lambda: _verify(run, row))
    if move.action not in ("work", "repair"):
        agent_wrote_it = bool(
            state.attempt and len(pause.headings(scan(task.read(PLAYBOOK)))) > state.attempt.blocks
        )
        return milestone_pauses.pause_at(run, table, row, move.action, agent_wrote_it)
    conversation.get_ready(run, shell=True)
    checks.require_baseline(run, row.id)
    run.sessions_left -= move.action == "work"
    return run.lap(
        row.label + (": repair" if move.action == "repair" else ""), lambda: _work(run, step, table, row)
    )
