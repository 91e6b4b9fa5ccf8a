import click

from vibe_racer.cli import common, output
from vibe_racer.cli.server import started
from vibe_racer.tasks.project import Project
lazy from vibe_racer.flows.server.service import install


def _connected() -> Project:
    project = common.project()
    started()
    common.connect()
    return project


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Drive this project on a cron schedule. A sweep that finds nothing ready costs nothing.

    \b
    Example:
      vibe-racer schedule set "*/15 * * * *"
    """
    if not context.invoked_subcommand:
        context.invoke(show)


@command.command("list")
def show() -> None:
    """Print this project's schedule."""
    project = _connected()
    from vibe_racer.flows import schedule

    output.say(
        "\n".join(schedule.listed(project)) or 'No schedule. Set one: vibe-racer schedule set "0 2 * * *"'
    )


@command.command("set")
@click.argument("cron")
@click.option("--timezone", help="Such as Europe/Paris.  [default: this machine's]")
def put(cron: str, timezone: str | None) -> None:
    """Set or replace the schedule."""
    project = _connected()
    from vibe_racer.flows import schedule

    schedule.put(project, cron, timezone or schedule.local_timezone())
    output.say(f"{project.root} is driven at {schedule.listed(project)[0]}, while the server runs.")
    output.say("So that it outlives a reboot: vibe-racer schedule service")


@command.command()
def remove() -> None:
    """Remove the schedule."""
    project = _connected()
    from vibe_racer.flows import schedule

    output.say("Removed the schedule." if schedule.remove(project) else "There was no schedule.")


@command.command()
def service() -> None:
    """Write a systemd or launchd user service that starts the server and the worker."""
    path, switch_on = install()
    output.say(f"Wrote {path}\nSwitch it on: {switch_on}")
