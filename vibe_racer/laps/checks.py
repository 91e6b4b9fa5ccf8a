"""The project's checks, run by the pipeline itself. The agent's word is never taken."""

from dataclasses import asdict, dataclass

from vibe_racer.documents.pause import Pause
from vibe_racer.git import snapshots
from vibe_racer.laps import hooks, preparation, surroundings
from vibe_racer.laps.oversight import Terms, overseen
from vibe_racer.laps.run import NeedsOperator, Run
from vibe_racer.tasks.stops import NOTHING_VERIFIED
from vibe_racer.text import escaped, fenced


@dataclass(frozen=True)
class Result:
    command: str
    code: int
    output: str
    notes: list[str]
    tolerated: bool = False

    @property
    def blocks(self) -> bool:
        return bool(self.code) and not self.tolerated

    @property
    def headline(self) -> str:
        ending = ", as it did before this task" if self.tolerated else ""
        return f"{self.command}: " + (f"failed with exit code {self.code}{ending}" if self.code else "passed")


def blocking(results: list[Result]) -> list[Result]:
    return [result for result in results if result.blocks]


def report(results: list[Result]) -> str:
    def section(result: Result) -> str:
        output = result.output if result.code else "\n".join(result.output.splitlines()[-10:])
        return f"**{escaped(result.headline)}**" + (f"\n\n{fenced(output)}" if output.strip() else "")

    return "\n\n".join(map(section, results)) or NOTHING_VERIFIED


def pause_for(results: list[Result], row: str, why: str, items: list[str]) -> Pause:
    output = "\n\n".join(f"$ {result.headline}\n{result.output}" for result in blocking(results))
    notes = dict.fromkeys(note for result in blocking(results) for note in result.notes)
    return Pause(row, why, items, output=output, notes=list(notes))


def _run_one(run: Run, command: str) -> Result:
    run.announce("info", f"Checking: {command}")
    confine = preparation.is_confined(run, command)
    ran = surroundings.run_command(run, command, confine=confine)
    notes = [*ran.remedies, preparation.UNCONFINED_HINT] if confine else []
    result = Result(
        command, ran.code, ran.output, notes, bool(ran.code) and command in run.task.state.tolerated
    )
    run.say("warning" if ran.code else "info", result.headline)
    return result


def _remember(run: Run, results: list[Result]) -> None:
    tree = run.snapshots.take(afresh=True) if results else None
    run.task.keep("checks", results=[asdict(result) for result in results], tree=tree)
    run.show("validation", report(results))


def run_all(run: Run) -> list[Result]:
    results, state = [], run.task.state
    if commands := run.settings.commands.checks:
        preparation.prepare(run)
        with overseen(run, Terms("existing")):
            results = [_run_one(run, command) for command in commands]
    state.checks = {result.command: not result.code for result in results}
    state.tolerated = [result.command for result in results if result.tolerated]
    _remember(run, results)
    return results


def last(run: Run) -> list[Result]:
    return [Result(**fields) for fields in run.task.recall("checks").get("results", [])]


def current(run: Run) -> list[Result]:
    """The last results if they are for the code as it is now, and otherwise new ones."""
    results, tree = last(run), run.task.recall("checks").get("tree")
    if (
        tree
        and run.task.state.checks
        and [result.command for result in results] == run.settings.commands.checks
    ):
        changes = snapshots.changes(run.repo, tree, run.snapshots.take(afresh=True))
        if all(change.path.startswith(f"{run.task.plan_dir}/") for change in changes):
            return results
    return run_all(run)


def verify(run: Run) -> list[Result]:
    """The checks, and then the pre-commit hook, whose complaints go back to the agent in the same way."""
    results = run_all(run)
    if not blocking(results) and (ran := hooks.pre_commit(run)):
        results.append(Result("the pre-commit hook", ran.code, ran.output, [*ran.remedies, hooks.HINT]))
        _remember(run, results)
    return results


def require_baseline(run: Run, row: str) -> None:
    """Checks that fail before any work would be blamed on the agent, at the operator's expense."""
    state = run.task.state
    if state.checks is not None:
        return
    if run.settings.commands.checks:
        run.lap("checks before the work", lambda: _baseline(run, row))
    else:
        state.checks = {}


def _baseline(run: Run, row: str) -> None:
    state, results = run.task.state, run_all(run)
    if not (failing := [result.command for result in blocking(results)]):
        run.task.save()
        return
    state.checks, state.tolerated = None, state.tolerated + failing  # they run again on resume
    why = f"Checks fail before any work has been done: {', '.join(failing)}."
    item = (
        "Fix the cause (often `commands.setup` or `copy` in .vibe-racer.yml), or decide to go on: "
        "these checks are then reported on every run, and block once they have passed."
    )
    raise NeedsOperator("baseline", pause_for(results, row, why, [item]))
