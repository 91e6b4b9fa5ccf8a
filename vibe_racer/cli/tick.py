import click

from vibe_racer.cli import common, output
from vibe_racer.operations.approve import approve
from vibe_racer.tasks import status
from vibe_racer.tasks.task import Task
lazy from vibe_racer.operations.accept import accept  # it needs the whole engine, which a plain tick does not


def _accept(found: Task) -> None:
    task = accept(found, common.seams())
    common.report(task, status.of(task))
    if task.is_over:
        common.close_run(task)


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
@click.option(
    "--accept",
    is_flag=True,
    help="Accept changed expectations, or take work that is not merge-ready as it is.",
)
def command(number: int, accept: bool) -> None:
    """Approve a task's pit stop, with the same checks as a tick in its file.

    It never ticks the items of a checklist: those are yours to do.

    \b
    Example:
      vibe-racer tick 3 && vibe-racer drive
    """
    task = common.task(number)
    if accept:
        _accept(task)
        return
    stop = approve(task)
    ticked = f'Ticked "{stop.label}" in {output.near(stop.task.shown(stop.file))}.'
    output.say("\n".join([ticked, *stop.notes, "Next: vibe-racer drive"]))
