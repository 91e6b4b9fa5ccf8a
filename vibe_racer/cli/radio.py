import click

from vibe_racer.cli import common, output, stream
from vibe_racer.errors import Problem
from vibe_racer.laps import radio
from vibe_racer.laps.run import holding
from vibe_racer.tasks import discovery, standing
from vibe_racer.tasks.task import Task


def _waiting_task() -> Task:
    tasks = [task for task in discovery.all_tasks(common.project()) if isinstance(task, Task)]
    if not (waiting := [task for task in tasks if standing.of(task).kind in ("pit_stop", "paused")]):
        raise Problem("No task is at a pit stop.")
    return (common.choose(waiting, "Which task?", or_all=False) if waiting[1:] else waiting)[0]


@click.command()
@click.option("-t", "--task", "number", type=common.NUMBER, help="The task to talk about.")
def command(number: int | None) -> int:
    """Talk to Claude about a waiting task, in its worktree and under the guard.

    \b
    Example:
      vibe-racer radio -t 3
    """
    if not output.is_interactive():
        raise Problem("The radio is a conversation, and needs a terminal.")
    task = _waiting_task() if number is None else common.task(number)
    with holding(task, stream.line) as run:
        code = radio.talk(run)
    common.report(task, standing.of(task))
    return int(code != 0)
