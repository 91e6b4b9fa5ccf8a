"""The project's commit hooks. They run code that an agent can edit, so they run in its sandbox."""

import os
import shlex
from pathlib import Path

from vibe_racer.errors import Halt
from vibe_racer.git import commits
from vibe_racer.laps import preparation, surroundings
from vibe_racer.laps.oversight import Terms, overseen
from vibe_racer.laps.run import Run
from vibe_racer.sandbox.commands import Ran

HINT = (
    "Hooks run in the sandbox. "
    "To run one outside it, add its name, such as `pre-commit`, to `sandbox.unconfined`."
)


def _path(run: Run, name: str) -> Path | None:
    project = run.task.project
    if run.hooks_folder is None:
        run.hooks_folder = commits.hooks_folder(project.top, run.task.worktree, project.common_dir)
        if not run.hooks_folder.exists() and run.hooks_folder.parent != project.common_dir:
            run.say(
                "warning", f"core.hooksPath names {run.hooks_folder}, which does not exist, so no hook runs."
            )
    return run.hooks_folder / name if os.access(run.hooks_folder / name, os.X_OK) else None


def _failure(run: Run, name: str, *arguments: str) -> Ran | None:
    if not (hook := _path(run, name)):
        return None
    preparation.prepare(run)
    run.announce("info", f"Running the {name} hook")
    command = (
        f"cd {shlex.quote(str(run.task.worktree))} && GIT_EDITOR=: {shlex.join([str(hook), *arguments])}"
    )
    with overseen(run, Terms("existing")):
        ran = surroundings.run_command(run, command, confine=preparation.is_confined(run, name))
    return ran if ran.code else None


def stage_code(run: Run) -> list[str]:
    """Stage everything, and list what lies outside the task's folder."""
    run.repo.run("add", "--all")
    return [path for path in commits.staged(run.repo) if not path.startswith(f"{run.task.plan_dir}/")]


def pre_commit(run: Run) -> Ran | None:
    """Its failure, if it fails. What it rewrites is kept."""
    if run.hooks_passed or not _path(run, "pre-commit") or not stage_code(run):
        return None
    commits.require_no_secrets(run.repo)
    failure = _failure(run, "pre-commit")
    # A formatter fails once, to say that it changed a file.
    if failure and run.repo.run("diff", "--name-only", "--", ".", f":(exclude,literal){run.task.plan_dir}"):
        stage_code(run)
        failure = _failure(run, "pre-commit")
    stage_code(run)
    run.hooks_passed = failure is None
    return failure


def checked_message(run: Run, message: str) -> str:
    steps = [("prepare-commit-msg", "message"), ("commit-msg",)]
    if not any(_path(run, step[0]) for step in steps):
        return message
    run.task.scratch.mkdir(exist_ok=True)
    draft = run.task.scratch / f"COMMIT_EDITMSG-{os.urandom(4).hex()}"
    draft.write_text(message)
    for name, *more in steps:
        if failure := _failure(run, name, str(draft), *more):
            raise Halt(
                f"The {name} hook refused the commit. The work is kept.\n{failure.output}\n"
                f"Set `commit_subject` in .vibe-racer.yml to a form that it accepts. {HINT}"
            )
    return message if draft.is_symlink() else draft.read_text(errors="replace")


def post_commit(run: Run) -> None:
    if failure := _failure(run, "post-commit"):
        run.say("warning", f"The post-commit hook failed:\n{failure.output}")
