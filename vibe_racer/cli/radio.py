import click

from vibe_racer.cli import common, output
from vibe_racer.errors import Problem
from vibe_racer.operations import radio
from vibe_racer.tasks import discovery, status
from vibe_racer.tasks.task import Task


def _waiting_task() -> Task:
    tasks = [task for task in discovery.all_tasks(common.project()) if isinstance(task, Task)]
    if not (waiting := [task for task in tasks if status.of(task).kind in ("pit_stop", "paused")]):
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
    task, code = radio.talk(task, common.seams())
    common.report(task, status.of(task))
    return int(code != 0)
