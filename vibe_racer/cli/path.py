import click

from vibe_racer.cli import common
from vibe_racer.operations import triage


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
def command(number: int) -> None:
    """Print the folder of a task's worktree.

    \b
    Example:
      cd "$(vibe-racer path 3)"
    """
    click.echo(triage.open_worktree(common.task(number)))
