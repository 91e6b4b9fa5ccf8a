"""The loop over `state.yml` that moves a task until it needs a person."""

import shutil
import time
from collections.abc import Callable

from vibe_racer import bugs, settings
from vibe_racer.circuits import catalog
from vibe_racer.circuits.schema import Step
from vibe_racer.errors import Halt, Problem, Stopped
from vibe_racer.git import commits
from vibe_racer.laps import (
    cleanup,
    commit,
    documents,
    milestones,
    oversight,
    pick,
    pit_stop,
    qa,
    steps,
    transitions,
)
from vibe_racer.laps.run import NeedsOperator, Run

RUNNERS: dict[str, Callable[[Run, Step], None]] = {
    "documents": documents.run_lap,
    "milestones": milestones.run_lap,
    "qa": qa.run_lap,
    "cleanup": cleanup.run_lap,
    "pick": pick.run_lap,
    **dict.fromkeys(("agent", "review", "validate", "approval"), steps.run_lap),
}


def _clear_dead_locks(run: Run) -> None:
    """The git commands of a run that was killed either finish by themselves, or died with it."""
    locks = [
        *run.repo.git_dir.glob("*.lock"),
        run.task.project.common_dir / f"refs/heads/{run.task.branch}.lock",
    ]
    patience = time.monotonic() + 2
    for lock in locks:
        while lock.exists() and time.monotonic() < patience:
            time.sleep(0.05)
        lock.unlink(missing_ok=True)


def recover(run: Run) -> None:
    """Finish whatever the last holder of the task left half done."""
    task = run.task
    (task.private / "snapshot.index.lock").unlink(missing_ok=True)
    if run.hold.after_crash:
        _clear_dead_locks(run)
        for folder in task.private.glob("session-*"):
            shutil.rmtree(folder)
    oversight.recover(run)
    task.apply_pending()
    commit.pay_debt(run)
    task.forget("halt")


def _require_sound_start(run: Run) -> None:
    project = run.task.project
    commits.require_identity(run.task.worktree)
    commits.require_settled(run.repo, run.task.branch)
    if run.settings.models or run.settings.max_turns or run.settings.skills:
        try:
            run.settings.require_known(
                catalog.laps_and_seats(project.root, run.task.circuit), project.root / settings.FILE
            )
        except Problem as problem:
            raise Halt(str(problem)) from None


def _take_step(run: Run, step: Step) -> None:
    try:
        RUNNERS[step.kind](run, step)
    except NeedsOperator as need:
        transitions.wait_for_operator(run, need.kind, need.pause)
    except (Halt, Stopped):
        raise
    except OSError as error:
        raise Halt(bugs.describe(error)) from error
    except Exception as error:
        if run.task.state.stage != step.name:  # the lap had ended, so it is not what failed
            raise
        transitions.fail(run, bugs.describe(error))


def advance(run: Run) -> None:
    task = run.task
    recover(run)
    _require_sound_start(run)
    if run.retry and task.state.stage == "error":
        transitions.retry(run)
    run.retry = False
    while not task.is_over and task.state.stage != "error":
        if run.must_stop():
            raise Stopped
        if (step := task.step) and step.kind != "pit_stop":
            _take_step(run, step)
        elif not pit_stop.leave(run):
            return
