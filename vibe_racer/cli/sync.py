import click

from vibe_racer.cli import common, driving, output
from vibe_racer.operations.sync import sync
from vibe_racer.tasks import discovery, landings


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
def command(number: int) -> int:
    """Merge a task's base into it, and check the result. Only a conflict or a failure costs a session.

    \b
    Example:
      vibe-racer sync 3
    """
    task = sync(common.task(number), common.seams())
    if not task.state.delivery.sync:
        output.say(f"Task {number} already has all of {landings.base_of(task)}.")
        return 0
    code = driving.drive(task.project, [task])
    after = discovery.by_name(task.project, task.name).state
    return code or int(bool(after.delivery.refusal) or after.delivery.unchecked_merge)
