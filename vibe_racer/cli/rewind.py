import click

from vibe_racer.cli import common, output
from vibe_racer.operations.rewind import rewind
from vibe_racer.tasks import status


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
@click.argument("stage")
def command(number: int, stage: str) -> None:
    """Go back to an earlier pit stop. The later documents and code stay in the branch's history.

    \b
    Example:
      vibe-racer rewind 3 need_design
    """
    task, commit = rewind(common.task(number), stage, common.seams())
    abandoned = commit[:12]
    output.say(f"What was abandoned is in commit {abandoned}. To see it: git diff {task.branch} {abandoned}")
    output.say(f"To get one file back: git show {abandoned}:PATH")
    common.report(task, status.of(task))
