from pathlib import Path

import click

from vibe_racer.circuits.steps import OBJECTIVE
from vibe_racer.cli import common, output
from vibe_racer.documents import objective
from vibe_racer.errors import Problem
from vibe_racer.operations import attach, create
from vibe_racer.tasks import discovery, status
lazy from vibe_racer.operations import issue  # most tasks have no time for its imports

attach_option = click.option(
    "--attach",
    "attached",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path, readable=False),
    help="An image or a file for the laps to read. It can be given several times.",
)


@click.command()
@click.argument("title", required=False)
@click.option("-d", "--desc", "description", help="The objective. Giving it ticks the first pit stop.")
@click.option("--desc-file", metavar="FILE", help="Read the objective from a file, or from a pipe with -.")
@click.option(
    "--issue", "reference", metavar="N|URL", help="Take the title and the objective from a GitHub issue."
)
@attach_option
@click.option(
    "--circuit", "--flow", "circuit", default="race", show_default=True, help="See `vibe-racer circuits`."
)
@click.option("--base", metavar="REF", help="Start from this branch or commit.")
@click.option(
    "--after", type=common.NUMBER, help="Wait until this task is merged, then start from the new base."
)
@click.option(
    "--auto", is_flag=True, help="Accept the recommended answers and the plan, and run on to the QA report."
)
def command(
    title: str | None,
    description: str | None,
    desc_file: str | None,
    reference: str | None,
    attached: tuple[Path, ...],
    circuit: str,
    base: str | None,
    after: int | None,
    auto: bool,
) -> None:
    """Create a task, with a branch and a worktree of its own.

    \b
    Example:
      vibe-racer new "Add search" -d "Search notes by title, ignoring case"
      vibe-racer new --issue 12 --attach screenshot.png
    """
    if title is None and reference is None:
        raise click.UsageError("Give the task a TITLE, or --issue.")
    if description is not None and desc_file:
        raise click.UsageError("Give either --desc or --desc-file.")
    project = common.project()
    if desc_file and not (description := common.text_from(desc_file)).strip():
        raise Problem(f"The objective in {desc_file} is empty.")
    awaited = discovery.one_task(project, after).name if after is not None else None
    choice = create.circuit_named(project, circuit)
    uploads = attach.read(attached)
    if reference is None:
        assert title is not None
        text = objective.compose(title, description, ticked=bool(description and description.strip()))
        state = create.first_state(title, choice, base, awaited, auto=auto)
        warnings = []
    else:
        source = issue.read(project, reference)
        text = source.objective(title, description, auto=auto)
        state = create.first_state(title or source.title, choice, base, awaited, auto=auto, issue=source.url)
        warnings = source.warnings
    task = create.create(project, state, {OBJECTIVE: text}, uploads)
    output.say(f"Created the branch {task.branch}, from {task.state.base.branch}.")
    for warning in [*warnings, *create.warnings_about(task)]:
        output.say(warning, "yellow", err=True)
    common.report(task, status.of(task))
    if not project.is_set_up:
        output.say(
            "This project has no settings, so nothing will be verified. Run `vibe-racer init`.", "yellow"
        )
