import click

from vibe_racer.cli import common, output
from vibe_racer.operations.stop import stop


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
def command(number: int) -> None:
    """End a task's session, and keep its work. No sweep or watch starts it again.

    \b
    Example:
      vibe-racer stop 3
    """
    stop(common.task(number))
    output.say(
        f"Stopped task {number}. Its work is kept, and `vibe-racer drive -t {number}` goes on with it."
    )
