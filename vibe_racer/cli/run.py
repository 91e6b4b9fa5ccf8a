from pathlib import Path
from typing import get_args

import click

from vibe_racer.circuits import catalog
from vibe_racer.circuits.steps import OBJECTIVE, Phase
from vibe_racer.cli import common, driving, init, new, output
from vibe_racer.documents import objective
from vibe_racer.operations import attach, create
from vibe_racer.tasks import discovery
from vibe_racer.text import one_line
lazy from vibe_racer.operations.sequel import create_sequel


def _title(text: str) -> str:
    line = one_line(text.strip().partition("\n")[0])
    return line if len(line) <= 80 else (line[:79].rpartition(" ")[0] or line[:79]) + "…"


@click.command()
@click.argument("text")
@click.option(
    "--circuit", "--flow", "circuit", help="See `vibe-racer circuits`. Without it, one short turn picks."
)
@click.option("--resume-from", type=common.NUMBER, help="Start from this task's outputs and code.")
@click.option(
    "--resume-stage", type=click.Choice(get_args(Phase)), help="Where to start.  [default: executing]"
)
@new.attach_option
def command(
    text: str,
    circuit: str | None,
    resume_from: int | None,
    resume_stage: str | None,
    attached: tuple[Path, ...],
) -> int:
    """Create a task and drive it to a verdict.

    \b
    Example:
      vibe-racer run "Fix the typo in the install guide" --circuit express
    """
    if resume_stage and resume_from is None:
        raise click.UsageError("--resume-stage needs --resume-from.")
    if attached and resume_from is not None:
        raise click.UsageError("--attach is for a task that starts afresh, without --resume-from.")
    if not text.strip():
        raise click.UsageError("Say what the task is.")
    title = _title(text)
    # All that can refuse the command comes before the settings are written.
    nearest = init.nearest_project()
    create.require_no_secret(text)
    uploads = attach.read(attached)
    attach.checked(uploads)
    choice = create.circuit_named(
        nearest, circuit or catalog.AUTO, "named by the operator" if circuit else None
    )
    earlier = None if resume_from is None else discovery.one_task(common.project(), resume_from)
    if not nearest.is_set_up:
        create.require_no_lost_settings(nearest)
        init.set_up(nearest)
    project = common.project()
    if earlier is None:
        documents = {OBJECTIVE: objective.compose(title, text, ticked=True)}
        task = create.create(project, create.first_state(title, choice), documents, uploads)
    else:
        earlier = discovery.by_name(project, earlier.name)
        task = create_sequel(earlier, title, text, circuit, resume_stage or "executing", common.seams())
    output.say(f"Task {task.number}, on the branch {task.branch}.")
    for warning in create.warnings_about(task):
        output.say(warning, "yellow", err=True)
    return driving.drive(project, [task])
