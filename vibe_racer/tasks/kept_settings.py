"""A task keeps the settings that it last ran with, so that it never loses them in silence."""

import shlex

from vibe_racer import files, settings
from vibe_racer.errors import Halt
from vibe_racer.tasks.records import LastSettings
from vibe_racer.tasks.task import Folder


def _lost(task: Folder, last: LastSettings) -> str:
    source = task.project.root / settings.FILE
    copy = task.private / "last-settings.yml"
    files.write_text(copy, last.text)
    return (
        f"{source} is gone, and with it task {task.number}'s checks and limits, so nothing was run. "
        "`git stash -u`, `git clean` or a switch of branch can take it. "
        f"To restore what the task last ran with:\n  cp {shlex.quote(str(copy))} {shlex.quote(str(source))}"
    )


def loss(task: Folder) -> str | None:
    """What to say if the task had settings, and their file is gone."""
    last = None if task.project.is_set_up else task.records.load(LastSettings)
    return _lost(task, last) if last else None


def keep(task: Folder) -> str | None:
    """Note the settings as they are now. Returns their earlier text, if the task last ran with another.

    Without the file a task would have no checks and the default spend limit, so then it must not run.
    """
    if message := loss(task):
        raise Halt(message)
    if not task.project.is_set_up:
        return None
    last = task.records.load(LastSettings)
    now = LastSettings(files.read_text(task.project.root / settings.FILE))
    if now == last:
        return None
    task.records.save(now)
    return last.text if last else None
