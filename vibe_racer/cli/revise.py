import click

from vibe_racer.cli import common, driving, output
from vibe_racer.operations.revise import needs_feedback, revise
from vibe_racer.tasks import status


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
@click.argument("feedback", default="")
@click.option(
    "--file", "source", metavar="FILE", help="Read the feedback from a file, or from a pipe with -."
)
@click.option("--code", is_flag=True, help="At a race's checklist: change the code, and not the checklist.")
def command(number: int, feedback: str, source: str | None, code: bool) -> int:
    """Tell a task what should change, at any time. Your own edits are kept.

    A running lap gets the note in its conversation. At a pit stop the document goes back to the lap that
    wrote it; at the QA stop the feedback, or without it the findings, becomes new milestones. A finished
    task reopens, and is checked and reviewed again.

    \b
    Example:
      vibe-racer revise 3 "Split M2: do the migration on its own"
    """
    task = common.task(number)
    if source:
        feedback = f"{feedback}\n\n{common.text_from(source)}"
    if not feedback.strip() and (source or needs_feedback(task)):
        raise click.UsageError("Say what should change.")
    task = revise(task, feedback, common.seams(), code=code)
    rest = status.of(task)
    if rest.kind == "ready":
        return driving.drive(task.project, [task])
    when = "Its lap gets it within seconds." if rest.kind == "running" else "A lap gets it when it goes on."
    if task.state.delivery.landing or task.state.delivery.sync or task.state.delivery.unchecked_merge:
        when = "Its builder gets it after the merge, and it does not land before that is reviewed."
    output.say(f"Task {number} has your note. {when}")
    common.report(task, rest)
    return 0
