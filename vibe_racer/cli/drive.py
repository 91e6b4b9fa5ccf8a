import click

from vibe_racer.cli import common, output
from vibe_racer.operations import triage
from vibe_racer.tasks import discovery, link
from vibe_racer.tasks.task import Broken, Task
lazy from vibe_racer.cli import driving


@click.command()
@click.option("-t", "--task", "number", type=common.NUMBER, help="Drive only this task.")
@click.option("--retry", is_flag=True, help="Redo the lap that failed.")
@click.option(
    "--all", "everything", is_flag=True, help="Drive every ready task side by side, without asking."
)
@click.option("--watch", is_flag=True, help="Stay up, and start a lap as soon as a ticked file is saved.")
def command(number: int | None, retry: bool, everything: bool, watch: bool) -> int:
    """Move tasks until each needs a person.

    \b
    Example:
      vibe-racer drive -t 3 --retry
    """
    project = common.project()
    found: list[Task | Broken] = (
        discovery.all_tasks(project) if number is None else [discovery.one_task(project, number)]
    )
    readable = [task for task in found if isinstance(task, Task)]
    stale = link.stale_copy_warnings(readable)
    for warning in stale + link.copy_warnings(readable):
        output.say(warning, "yellow")
    ready = []
    waiting = []
    for task, rest in map(triage.assess, found):
        if isinstance(task, Task) and (rest.kind == "ready" or (retry and rest.kind == "error")):
            ready.append(task)
        elif rest.kind != "over" or number is not None:
            waiting.append((task, rest))
    for task, rest in waiting:
        if rest.is_fault or not ready:
            common.report(task, rest)
    stuck = ("error", "running") if number is not None else ()
    refused = bool(stale) or any(rest.is_fault or rest.kind in stuck for _, rest in waiting)
    if not (ready or watch):
        if not waiting:
            output.say('No task is waiting. Start one: vibe-racer new "TITLE"')
        return refused
    if len(ready) > 1 and output.is_interactive() and not (everything or watch):
        ready = common.choose(ready, "Which task?", or_all=True)
    return driving.drive(project, ready, retry=retry, watch=watch, number=number) or refused
