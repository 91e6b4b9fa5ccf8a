import click

from vibe_racer.cli import common, output
from vibe_racer.errors import Problem
from vibe_racer.tasks import standing, stops, triage
from vibe_racer.tasks.task import Task


def _accept(task: Task) -> None:
    from vibe_racer.cli import stream
    from vibe_racer.laps import rework
    from vibe_racer.laps.run import holding

    with holding(task, stream.line) as run:
        rework.accept(run)
    common.report(task, standing.of(task))
    common.close_run(task)


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
@click.option("--accept", is_flag=True, help="Take work that is not merge-ready as it is, and record that.")
def command(number: int, accept: bool) -> None:
    """Approve a task's pit stop, with the same checks as a tick in its file.

    It never ticks the items of a checklist: those are yours to do.

    \b
    Example:
      vibe-racer tick 3 && vibe-racer drive
    """
    task, rest = triage.assess(common.task(number))
    if not isinstance(task, Task) or rest.kind in ("broken", "held", "running"):
        raise Problem("\n  ".join([f"Task {number} cannot be ticked now: {rest.reason}", *rest.notes]))
    if accept:
        return _accept(task)
    stop = stops.approve(task)
    output.say("\n".join([f'Ticked "{stop.label}" in {output.near(task.shown(stop.file))}.', *stop.notes]))
    output.say("Next: vibe-racer drive")
    return None
