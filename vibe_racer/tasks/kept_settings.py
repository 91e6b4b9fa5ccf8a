"""A task keeps the settings that it last ran with, so that it never loses them in silence."""

import shlex

from vibe_racer import files, settings
from vibe_racer.errors import Halt
from vibe_racer.tasks.records import LastSettings
from vibe_racer.tasks.task import Folder


def keep(task: Folder) -> bool:
    """Note the settings as they are now. Returns whether the task had others before.

    Without the file a task would have no checks and the default spend limit, so then it must not run.
    """
    source = task.project.root / settings.FILE
    last = task.records.load(LastSettings)
    if source.exists():
        now = LastSettings(files.read_text(source))
        if now != last:
            task.records.save(now)
        return last is not None and now != last
    if last is None:
        return False
    copy = task.private / "last-settings.yml"
    files.write_text(copy, last.text)
    raise Halt(
        f"{source} is gone, and with it the task's checks and limits, so nothing was run. "
        "`git stash -u`, `git clean` or a switch of branch can take it. "
        f"To restore what the task last ran with:\n  cp {shlex.quote(str(copy))} {shlex.quote(str(source))}"
    )
