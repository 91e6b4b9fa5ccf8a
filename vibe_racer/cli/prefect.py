import os
import sys

import click

from vibe_racer.cli.server import started
from vibe_racer.flows.server import local


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run Prefect's own CLI against our server.

    \b
    Example:
      vibe-racer prefect deployment run drive/drive -p project="$PWD" --watch
    """
    environment = local.environment(started())
    del environment["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"]
    os.execve(sys.executable, [sys.executable, "-P", "-m", "prefect", *arguments], environment)
