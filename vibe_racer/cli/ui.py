import webbrowser

import click

from vibe_racer.cli import output
from vibe_racer.cli.server import started


@click.command()
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(no_browser: bool) -> None:
    """Open the Prefect UI, starting the server and the worker if need be.

    \b
    Example:
      vibe-racer ui --no-browser
    """
    at = started()
    output.say(f"The Prefect UI is at {at.ui}/runs")
    output.say(f"When it asks for a password, give all of this: {at.auth}")
    if not no_browser:
        webbrowser.open(f"{at.ui}/runs")
