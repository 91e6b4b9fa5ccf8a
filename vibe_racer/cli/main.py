"""The command line. A command's module is imported only when it runs, which keeps start-up short."""

import gc
import importlib
import os
import sys

import click

from vibe_racer import __version__
from vibe_racer.cli import output

COMMANDS = {
    "init": "Set this project up.",
    "new": "Create a task.",
    "drive": "Move tasks until each needs a person.",
    "pitwall": "Show every task and who it waits on.",
    "run": "Create a task and drive it to a verdict.",
    "tick": "Approve a task's pit stop.",
    "revise": "Steer a lap, send a document back, or reopen finished work.",
    "stop": "End a task's session, keeping its work.",
    "diff": "Show a task's code changes.",
    "sync": "Merge a task's base into it.",
    "land": "Add a finished task to its base, as one commit.",
    "pr": "Open a pull request for a task, and follow it.",
    "rewind": "Go back to an earlier pit stop.",
    "drop": "Abandon a task, keeping its branch.",
    "radio": "Talk to Claude about a waiting task.",
    "fasten": "Search for dead code, and make a task of it.",
    "show": "Print a task's brief, cost and next action.",
    "log": "Replay or follow a task's sessions.",
    "path": "Print a task's worktree.",
    "shell": "Open a shell in a task's worktree.",
    "circuits": "List the circuits, or draw one.",
    "clean": "Remove the worktrees and branches of merged tasks.",
    "doctor": "Check the set-up, at no cost.",
    "demo": "Watch a whole race on a scripted model.",
    "ui": "Open the Prefect UI.",
    "schedule": "Drive this project on a cron schedule.",
    "server": "Manage the local Prefect server and its worker.",
    "prefect": "Run Prefect's own CLI against our server.",
    "completion": "Print the script for shell completion.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # These imports make a great many objects, and none is garbage. Looking for it would slow them.
        gc.disable()
        command: click.Command = importlib.import_module(f"vibe_racer.cli.{cmd_name}").command
        gc.freeze()
        gc.enable()
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, message="vibe-racer %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """Takes a coding task from a one-line objective to a proven, merged change.

    \b
    Example:
      vibe-racer init
      vibe-racer new "Add search" -d "Search notes by title"
      vibe-racer drive
      vibe-racer land 1
    """
    if os.environ.get("NO_COLOR"):
        context.color = False


def _run() -> int:
    try:
        return int(cli.main(prog_name="vibe-racer", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort, KeyboardInterrupt:
        return 130
    except Exception as error:
        from vibe_racer import bugs
        from vibe_racer.errors import Stopped

        if isinstance(error, Stopped):
            return 130
        output.problem(bugs.describe(error))
        return 1


def main() -> None:
    # pydantic would search every installed package for plug-ins, which takes a tenth of a short command.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    code = _run()
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        output.discard_rest(sys.stdout)
    if "prefect" in sys.modules:  # its exit handlers would wait on a server that may be gone
        os._exit(code)
    gc.freeze()  # collecting the imported modules at exit takes a tenth of a short command
    sys.exit(code)
