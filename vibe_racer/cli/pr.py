import click

from vibe_racer.cli import common, output
from vibe_racer.operations import pr
from vibe_racer.tasks import discovery, pull_request, readiness
lazy from vibe_racer.cli import driving

_MAX_DRIVES = 3


@click.command()
@click.argument("number", type=common.NUMBER)
@click.option(
    "--follow/--no-follow",
    default=None,
    help="Have reviews and failed CI answered, in three rounds at most.",
)
def command(number: int, follow: bool | None) -> int:
    """Push a proven task as one commit and open a pull request, or add later work to it.

    \b
    Example:
      vibe-racer pr 3 --follow
    """
    task = common.task(number)
    for drives in range(_MAX_DRIVES + 1):
        published = pr.publish(task, common.seams(), follow)
        output.say(published.message)
        if not published.needs_drive or drives == _MAX_DRIVES:
            break
        code = driving.drive(task.project, [published.task])
        task = discovery.by_name(task.project, task.name)
        if code or task.state.delivery.refusal or readiness.why_unproven(task):
            output.problem(f"Nothing was pushed. Once the task is proven again: vibe-racer pr {number}")
            return code or 1
    record = pull_request.of(task)
    if follow and record and record.state == "open":
        output.say("The worker follows it while the server runs: vibe-racer server status")
    return int(published.needs_drive)
