import click

from vibe_racer.cli import common, driving
from vibe_racer.operations.revise import needs_feedback, revise


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
@click.argument("feedback", default="")
def command(number: int, feedback: str) -> int:
    """Send the current document back to the lap that wrote it. Your own edits are kept.

    At the QA stop the feedback, or without it the QA findings, becomes new milestones, which are built
    and reviewed again.

    \b
    Example:
      vibe-racer revise 3 "Split M2: do the migration on its own"
    """
    task = common.task(number)
    if not feedback.strip() and needs_feedback(task):
        raise click.UsageError("Say what should change.")
    task = revise(task, feedback, common.seams())
    return driving.drive(task.project, [task])
