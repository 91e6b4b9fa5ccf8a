import shlex
import signal
import threading
from contextlib import nullcontext

import click

from vibe_racer.cli import output
from vibe_racer.errors import Problem
from vibe_racer.flows.server import address, local, web_address, web_daemon
from vibe_racer.flows.server.address import Address


def started() -> Address:
    is_up = local.is_up() and local.worker_daemon().process()
    with nullcontext() if is_up else output.spinner("Starting the Prefect server and its worker…"):
        return local.ensure()


@click.group()
def command() -> None:
    """Manage the local Prefect server, its worker and the pit wall's page. Commands start them as needed.

    \b
    Example:
      vibe-racer server status
    """


@command.command()
@click.option("--foreground", is_flag=True, help="Stay up and restart them if they die, as a service does.")
def start(foreground: bool) -> None:
    """Start the server, the worker and the page."""
    tunnel = web_address.named_tunnel()
    output.say(f"The server is at {started().ui}, and the worker is running.")
    with local.exclusively():
        web_address.name_tunnel(tunnel)
    if not foreground:
        return
    ended = threading.Event()
    for code in (signal.SIGINT, signal.SIGTERM):
        signal.signal(code, lambda *_: ended.set())
    while not ended.wait(10):
        try:
            local.ensure(refresh_login=False)
        except Problem as problem:
            output.problem(str(problem))
    local.stop()


@command.command()
def stop() -> None:
    """Stop all three. Tasks keep their places."""
    output.say("Stopped the server, the worker and the page." if local.stop() else "Nothing was running.")


@command.command()
def status() -> int:
    """Say whether they run. Exits with 1 if the server does not."""
    at = address.known()
    is_up = local.is_up()
    access = web_address.known()
    for name, process, place in (
        ("server", local.api_daemon().process(), at.ui if at else None),
        ("worker", local.worker_daemon().process(), None),
        ("page", web_daemon.daemon().process(), access.local if access else None),
    ):
        is_running = is_up if name == "server" else process
        facts = [place, f"pid {process.pid}" if process else None]
        output.say(f"{name}: " + (f"running ({', '.join(filter(None, facts))})" if is_running else "stopped"))
    return not is_up


@command.command()
def env() -> None:
    """Print the variables for Prefect's own CLI: eval "$(vibe-racer server env)"."""
    for name, value in local.client_variables(started()).items():
        click.echo(f"export {name}={shlex.quote(value)}")
