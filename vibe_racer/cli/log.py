import click

from vibe_racer.cli import common, output, stream
from vibe_racer.tasks import lock, transcript


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
@click.option("-f", "--follow", is_flag=True, help="Go on printing until the task comes to rest.")
def command(number: int, follow: bool) -> None:
    """Replay a task's sessions.

    \b
    Example:
      vibe-racer log 3 --follow
    """
    task = common.task(number)
    is_empty = True
    for event in transcript.replay(task, lambda: follow and lock.is_live(task)):
        stream.line(event)
        is_empty = False
        if not stream.has_reader():
            break
    if is_empty:
        output.say(f"No session of task {number} has run on this machine.")
