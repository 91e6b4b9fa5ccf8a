import re
import shutil
from collections.abc import Callable

import click

from vibe_racer import settings
from vibe_racer.agent import binary, readiness
from vibe_racer.circuits import catalog
from vibe_racer.cli import common, output
from vibe_racer.errors import Problem
from vibe_racer.flows.server import address, local
from vibe_racer.git import commits, peek
from vibe_racer.tasks import discovery
from vibe_racer.tasks.task import Broken


def _git() -> str:
    checkout = peek.locate(output.START)
    commits.require_identity(checkout.top)
    return peek.version()


def _login() -> str:
    binary.require_login()
    return "found (not tried, since that would be a paid call)"


def _settings() -> str:
    project = common.project()
    if not project.is_set_up:
        raise Problem(f"There is no {settings.FILE}. Run `vibe-racer init`.")
    for name in catalog.custom(project.root):
        catalog.named(project.root, name)
    project.settings.require_known(catalog.laps_and_seats(project.root), project.root / settings.FILE)
    if peek.commit_of(project.top, "HEAD") and not any(
        peek.commit_of(project.top, f"{remote}{project.base_branch}") for remote in ("", "origin/")
    ):
        raise Problem(f"There is no branch '{project.base_branch}'. Correct `base_branch`.")
    if broken := [
        task.cause for task in discovery.all_tasks(project) if isinstance(task, Broken) and not task.is_orphan
    ]:
        raise Problem("\n".join(broken))
    return f"base branch {project.base_branch}"


def _sandbox() -> str:
    project = common.project()
    if not project.settings.sandbox.enabled:
        return "off, as the settings ask: shell commands run unconfined"
    readiness.require_sandbox(project.search_path, afresh=True)
    return "works"


def _commands() -> str:
    commands = common.project().settings.commands
    # Setup may install what the checks call, so with one only its own first program can be looked for.
    for line in commands.setup[:1] or commands.checks:
        program = re.sub(r"^(?:\w+=\S*\s+)*", "", line).partition(" ")[0]
        if (
            re.fullmatch(r"[\w.-]+", program)
            and program not in ("cd", "exit", "export", ".")
            and not shutil.which(program)
        ):
            raise Problem(
                f"`{program}` is not on PATH, so `{line}` cannot run. Install it, or correct `commands`."
            )
    return "; ".join(commands.checks) or "none, so nothing is verified. Add some under `commands.validate`"


def _server() -> str:
    if address.team() or local.api_daemon().process():
        return f"running at {local.ensure().ui}"
    return "not running; it starts when it is needed"


@click.command()
def command() -> int:
    """Check git, the login, the settings, the sandbox, the commands and the server. Nothing is spent.

    \b
    Example:
      vibe-racer doctor
    """
    failures: list[str] = []
    checks: list[Callable[[], str]] = [_git, _login, _settings, _sandbox, _commands, _server]
    for check in checks:
        name = check.__name__[1:]
        try:
            output.say(f"ok    {name:9} {check()}")
        except Problem as problem:
            text = "not checked, for the reason above" if str(problem) in failures else str(problem)
            output.say(f"FAIL  {name:9} " + text.replace("\n", "\n" + " " * 16), "red")
            failures.append(str(problem))
    return bool(failures)
