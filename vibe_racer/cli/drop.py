import click

from vibe_racer.cli import common, output
from vibe_racer.operations.drop import drop
from vibe_racer.tasks import discovery


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
def command(number: int) -> None:
    """Abandon a task: stop it, commit what it has, and remove its worktree. Its branch keeps everything.

    \b
    Example:
      vibe-racer drop 3
    """
    task = common.task(number)
    kept = drop(task, common.seams())
    output.say(f"Dropped task {number}. Its documents and code are on the branch {task.branch}.")
    common.report_kept(kept)
    common.close_run(discovery.by_name(task.project, task.name))
