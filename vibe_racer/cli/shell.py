import os

import click

from vibe_racer.cli import common, output
from vibe_racer.operations import triage


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
def command(number: int) -> None:
    """Open your shell in a task's worktree. What you run there is not in the sandbox.

    \b
    Example:
      vibe-racer shell 3
    """
    task = common.task(number)
    folder = triage.open_worktree(task) / task.project.prefix
    output.say(f"Task {number}, on {task.branch}, in {folder}. `exit` leaves.", err=True)
    shell = os.environ.get("SHELL") or "/bin/sh"
    os.chdir(folder)
    os.execvpe(shell, [shell], os.environ | {"PWD": str(folder)})
