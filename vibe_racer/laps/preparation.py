"""`copy` and `commands.setup`: done once, before a worktree's first session with a shell."""

import shutil

from vibe_racer.documents.pause import Pause
from vibe_racer.laps import surroundings
from vibe_racer.laps.run import NeedsOperator, Run
from vibe_racer.tasks import workspace

UNCONFINED_HINT = (
    "This ran in the sandbox. If it needs Docker, a local database or the open network, "
    "add it to `sandbox.unconfined` in .vibe-racer.yml."
)


def is_confined(run: Run, command: str) -> bool:
    sandbox = run.settings.sandbox
    return sandbox.enabled and not any(f"{command} ".startswith(f"{entry} ") for entry in sandbox.unconfined)


def _untracked(run: Run) -> set[str]:
    return set(run.repo.names("ls-files", "-z", "--others", "--exclude-standard", "--directory"))


def _copy(run: Run) -> None:
    for name in run.settings.copies:
        source, target = run.task.project.root / name, run.task.cwd / name
        if not source.exists():
            run.say("warning", f"`copy` names {name}, which the checkout does not have.")
        elif not target.exists() and target.resolve().is_relative_to(run.task.worktree):
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True)
            else:
                shutil.copy2(source, target)


def _set_up(run: Run, is_pristine: bool) -> None:
    for command in run.settings.commands.setup:
        run.announce("info", f"Setting up: {command}")
        confine = not is_pristine and is_confined(run, command)
        ran = surroundings.run_command(run, command, confine=confine)
        if ran.code:
            items = ["Fix the cause, or `commands.setup` in .vibe-racer.yml."]
            notes = [*ran.remedies, UNCONFINED_HINT] if confine else []
            why = f"The setup command `{command}` failed with exit code {ran.code}."
            raise NeedsOperator("setup", Pause("setup", why, items, output=ran.output, notes=notes))


def prepare(run: Run) -> None:
    surroundings.require_sandbox(run)
    task, record = run.task, run.task.recall("prepared")
    recipe = [run.settings.commands.setup, run.settings.copies]
    if record.get("recipe") == recipe:
        return
    left = set(record.get("left", []))
    if any(recipe):
        before = set(record.get("before", _untracked(run)))
        task.keep("prepared", **record | {"before": sorted(before)})
        try:
            _copy(run)
            # Setup runs unconfined only while no agent can have written what it runs.
            changed = set(run.scope().paths) - _inside(run, _untracked(run) - before)
            _set_up(run, is_pristine="recipe" not in record and not changed)
        finally:
            left |= {path for path in _untracked(run) - before if not path.startswith(task.plan_dir)}
            task.keep("prepared", **record | {"left": sorted(left)})
            workspace.write_excludes(task)
    task.keep("prepared", recipe=recipe, left=sorted(left))


def _inside(run: Run, entries: set[str]) -> set[str]:
    """The untracked files at or under these entries."""
    files = run.repo.names("ls-files", "-z", "--others", "--exclude-standard")
    return {path for path in files if path.startswith(tuple(entries))}
