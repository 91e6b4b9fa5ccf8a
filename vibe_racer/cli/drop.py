import click

from vibe_racer.cli import common, output, stream
from vibe_racer.laps import rework
from vibe_racer.laps.run import holding
from vibe_racer.tasks import lock


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
def command(number: int) -> None:
    """Abandon a task: stop it, commit what it has, and remove its worktree. Its branch keeps everything.

    \b
    Example:
      vibe-racer drop 3
    """
    task = common.task(number)
    if lock.is_live(task):
        task.keep("stop", by="drop")
    with holding(task, stream.line, seconds=15) as run:
        rework.drop(run)
    common.close_run(task)
    output.say(f"Dropped task {number}. Its documents and code are on the branch {task.branch}.")
