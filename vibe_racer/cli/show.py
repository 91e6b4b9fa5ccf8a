import click

from vibe_racer.cli import common, output
from vibe_racer.tasks import brief, status
from vibe_racer.tasks.records import ChangedFiles


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
def command(number: int) -> None:
    """Print a task's brief, its cost by lap, and what to do next.

    \b
    Example:
      vibe-racer show 3
    """
    task = common.task(number)
    changed = task.records.load(ChangedFiles) or ChangedFiles([])
    output.say(brief.render(task, changed.paths, inert=str))
    common.report(task, status.of(task))
