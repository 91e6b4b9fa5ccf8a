import webbrowser

import click

from vibe_racer.cli import output
from vibe_racer.cli.server import started
from vibe_racer.flows.server import local


@click.command()
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(no_browser: bool) -> None:
    """Open the Prefect UI on the tasks, starting the server and the worker if need be.

    \b
    Example:
      vibe-racer ui --no-browser
    """
    at = started()
    # With any filter in its address, the page leaves out its own, of the past week.
    tasks = f"{at.ui}/runs?flows={local.worker_daemon().record['tasks_flow']}"
    output.say(f"Your tasks are at {tasks}")
    output.say(f"When it asks for a password, give all of this: {at.auth}")
    if not no_browser:
        webbrowser.open(tasks)
