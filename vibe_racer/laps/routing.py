"""After a step of a review circuit: forward, back for another pass, or to the operator."""

from vibe_racer import secrets
from vibe_racer.circuits import verdicts
from vibe_racer.circuits.schema import Step
from vibe_racer.circuits.verdicts import Route
from vibe_racer.laps import checks, commit, transitions, weakening
from vibe_racer.laps.run import Run
from vibe_racer.laps.transitions import Documents
from vibe_racer.tasks.task import Task
from vibe_racer.text import escaped, plural


def start_pass(task: Task, stage: str) -> None:
    state, earlier = (
        task.state,
        task.circuit.names[: task.circuit.names.index(task.circuit.wave(stage)[0].name)],
    )
    state.results = {name: result for name, result in state.results.items() if name in earlier}
    state.stage, state.passes, state.verdict = stage, state.passes + 1, None


def _ask(run: Run, route: Route, documents: Documents) -> None:
    task, state = run.task, run.task.state
    state.verdict = f"not merge-ready: {route.reason}"
    why = f"Not merge-ready after pass {state.passes}: {route.reason}."
    block = checks.pause_for(checks.last(run), state.stage, why, [])
    block.notes[:0] = [f"Open finding: {escaped(finding)}" for finding in state.findings]
    block.notes.append(
        f"Tick the box to buy one more pass. "
        f"Or take the work as it is with `vibe-racer tick {task.number} --accept`, "
        f"or abandon it with `vibe-racer drop {task.number}`."
    )
    state.stage = route.stage
    transitions.wait_for_operator(run, "verdict", block, documents)


def _finish(run: Run, last: Step, documents: Documents) -> None:
    """Whatever the circuit's shape, code that has not passed the checks is never merge-ready."""
    task, state, scope = run.task, run.task.state, run.scope()
    results = checks.current(run) if scope.paths else checks.last(run)
    if failing := checks.blocking(results):
        state.findings, state.sent_back_by = [result.headline for result in failing], last.name
        return _ask(
            run, Route("ask", verdicts.rework_stage(task.circuit, last), "the checks fail"), documents
        )
    weakened = weakening.warnings(secrets.mask(scope.diff()), run.settings.commands.checks)
    state.risks += [result.headline for result in results if result.code] + weakened
    state.verdict = verdicts.merge_ready(state.results, bool(run.settings.commands.checks), state.tolerated)
    task.record(f"{state.verdict}, with {plural(len(scope.paths), 'file')} changed")
    return transitions.move(run, "done", "complete", documents)


def go_on(run: Run, wave: list[Step], documents: Documents) -> None:
    task, state = run.task, run.task.state
    limit = verdicts.pass_limit(task.circuit, state.circuit, run.settings.limits.review_loops)
    route = verdicts.route(task.circuit, state.stage, state.results, limit - state.passes)
    if route.action != "forward":
        state.sent_back_by = next(
            (s.name for s in wave if state.results.get(s.name) == "changes_requested"), None
        )
    if route.action == "ask":
        return _ask(run, route, documents)
    if route.stage == "done":
        return _finish(run, wave[-1], documents)
    if route.action == "back":
        start_pass(task, route.stage)
    state.stage = route.stage
    return commit.conclude(run, ", ".join(step.label for step in wave), documents)
