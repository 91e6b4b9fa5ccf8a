import click

from vibe_racer.cli import common, output
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.operations.clean import clean
from vibe_racer.tasks import discovery
from vibe_racer.tasks.task import Task


@click.command()
def command() -> int:
    """Remove the worktrees and branches of landed or merged tasks. It never removes work that the base lacks.

    \b
    Example:
      vibe-racer land 3 && vibe-racer clean
    """
    project = common.project()
    refused = False
    branches = peek.task_branches(project.top)
    tasks = [
        task for task in discovery.all_tasks(project) if isinstance(task, Task) and task.name in branches
    ]
    removed = 0
    for task in tasks:
        try:
            if cleaned := clean(task):
                output.say(f"Removed task {task.number}'s worktree and its branch {task.branch}.")
                common.report_kept(cleaned.kept)
                removed += 1
        except Problem as problem:
            output.say(f"Kept task {task.number}: {problem}", "yellow")
            refused = True
    if not (removed or refused):
        output.say("No merged task to remove. A branch with commits that its base lacks is always kept.")
    return refused
