import click

from vibe_racer.cli import common, output
from vibe_racer.operations.fasten import fasten
from vibe_racer.tasks import status


@click.command()
@click.option("--force", is_flag=True, help="Search even while an earlier fasten task is active.")
def command(force: bool) -> None:
    """Search for dead code, read-only. What it finds becomes a task for you to review.

    \b
    Example:
      vibe-racer fasten
    """
    if task := fasten(common.project(), common.seams(), force=force):
        common.report(task, status.of(task))
    else:
        output.say("No dead code was found, so there is no task.")
