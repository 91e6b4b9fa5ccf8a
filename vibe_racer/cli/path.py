import click

from vibe_racer.cli import common
from vibe_racer.errors import Problem
from vibe_racer.git import worktrees
from vibe_racer.tasks import lock, workspace


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
def command(number: int) -> None:
    """Print the folder of a task's worktree.

    \b
    Example:
      cd "$(vibe-racer path 3)"
    """
    task = common.task(number)
    if task.place != "worktree" and task.is_over:
        raise Problem(f"Task {number} is {task.state.stage}, and has no worktree any more.")
    if task.place != "worktree" or not worktrees.is_populated(task.worktree):
        with lock.hold(task):
            workspace.ensure(task)
    click.echo(task.worktree)
