import signal

import click

from vibe_racer.cli import common, driving, output
from vibe_racer.errors import Problem
from vibe_racer.operations import land
from vibe_racer.tasks import discovery, status
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line, plural

_INTERRUPTED = 128


def _drive(task: Task) -> str | None:
    """Returns why it did not land, if it did not. Ctrl-C calls the landing off."""
    try:
        code = driving.drive(task.project, [task])
    except KeyboardInterrupt:  # before the drive had begun
        code = _INTERRUPTED + signal.SIGINT
    if code > _INTERRUPTED:
        land.withdraw(task, common.seams())
        output.say(f"The landing of task {task.number} is called off.", err=True)
        raise click.exceptions.Exit(code)
    task = discovery.by_name(task.project, task.name)
    delivery = task.state.delivery
    if delivery.refusal or (delivery.landed and not delivery.landing):
        return delivery.refusal
    return "You sent it back with a note." if task.is_over else status.of(task).reason


def _land_all(*, with_plans: bool) -> int:
    project = common.project()
    land.finish_dead_runs(project, common.seams())
    queued, passed_over = land.queue(project)
    reasons = {}
    for task in queued:
        output.say(f"\nLanding task {task.number}: {task.state.title}", bold=True)
        try:
            found = discovery.by_name(project, task.name)
            if not found.state.delivery.landing:
                found = land.land(found, common.seams(), with_plans=with_plans, is_queued=True)
            reasons[task.number] = _drive(found)
        except Problem as problem:
            reasons[task.number] = str(problem)
    landed = [str(number) for number, reason in reasons.items() if not reason]
    output.say()
    if landed:
        output.say(f"Landed {plural(len(landed), 'task')}: {', '.join(landed)}. Nothing was pushed.", "green")
    elif not queued:
        output.say("No merge-ready task is waiting to land.")
    for number, reason in reasons.items():
        if reason:
            output.say(f"Set aside task {number}: {one_line(reason, 600)}", "yellow")
    for task in passed_over:
        verdict = (task.state.review.verdict or "without a verdict") if task.is_over else "at its checklist"
        output.say(
            f"Task {task.number} is {verdict}. It lands when you name it: vibe-racer land {task.number}"
        )
    return int(any(reasons.values()))


@click.command()
@click.argument("number", type=common.NUMBER, metavar="[N]", required=False)
@click.option("--all", "everything", is_flag=True, help="Land every merge-ready task, oldest first.")
@click.option("--with-plans", is_flag=True, help="Commit the task's folder too.")
@click.option("-m", "--message", help="The commit's message, in place of the one that a lap wrote.")
def command(number: int | None, everything: bool, with_plans: bool, message: str | None) -> int:
    """Sync a task, prove the merged code, and add it to the local base as one commit. It never pushes.

    \b
    Example:
      vibe-racer land --all
    """
    if everything == (number is not None):
        raise click.UsageError("Give a task's number, or --all.")
    if number is None:
        if message:
            raise click.UsageError("--message is for one task.")
        return _land_all(with_plans=with_plans)
    task = land.land(common.task(number), common.seams(), with_plans=with_plans, message=message)
    return int(bool(_drive(task)))
