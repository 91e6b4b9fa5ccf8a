from typing import get_args

import click

from vibe_racer.circuits import catalog
from vibe_racer.circuits.schema import OBJECTIVE, Phase
from vibe_racer.cli import common, driving, init, output, stream
from vibe_racer.documents import objective
from vibe_racer.tasks import creation, discovery
from vibe_racer.text import one_line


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
def command(text: str, circuit: str | None, resume_from: int | None, resume_stage: str | None) -> int:
    """Create a task and drive it to a verdict.

    \b
    Example:
      vibe-racer run "Fix the typo in the install guide" --circuit express
    """
    if resume_stage and resume_from is None:
        raise click.UsageError("--resume-stage needs --resume-from.")
    if not text.strip():
        raise click.UsageError("Say what the task is.")
    if not (nearest := init.nearest_project()).is_set_up:
        init.set_up(nearest)
    project, title = common.project(), _title(text)
    if resume_from is None:
        documents = {OBJECTIVE: objective.compose(title, text, ticked=True)}
        reason = "named by the operator" if circuit else None
        task = creation.create(project, title, documents, circuit or catalog.AUTO, circuit_reason=reason)
    else:
        from vibe_racer.laps import sequel

        earlier = discovery.one_task(project, resume_from)
        task = sequel.create(earlier, title, text, circuit, resume_stage or "executing", stream.line)
    output.say(f"Task {task.number}, on the branch {task.branch}.")
    return driving.drive(project, [task])
