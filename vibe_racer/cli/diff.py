import click

from vibe_racer.cli import common
from vibe_racer.operations import changes


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
@click.option("--stat", is_flag=True, help="List the files, with their line counts.")
def command(number: int, stat: bool) -> int:
    """Show a task's code changes, without its folder, through your git pager.

    \b
    Example:
      vibe-racer diff 3
    """
    return max(0, changes.page(common.task(number), ["--stat"] if stat else []))
