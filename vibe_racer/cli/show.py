import click

from vibe_racer.cli import common, output
from vibe_racer.tasks import brief, standing


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
def command(number: int) -> None:
    """Print a task's brief, its cost by lap, and what to do next.

    \b
    Example:
      vibe-racer show 3
    """
    task = common.task(number)
    output.say(brief.render(task, task.recall("changed").get("paths", []), inert=str))
    common.report(task, standing.of(task))
