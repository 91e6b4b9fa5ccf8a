import re
import shutil
from collections.abc import Callable

import click

from vibe_racer import settings
from vibe_racer.agent import binary, readiness
from vibe_racer.agent.runner import SandboxedRunner
from vibe_racer.checks import causes, old_failures
from vibe_racer.circuits import catalog
from vibe_racer.cli import common, output, trial
from vibe_racer.errors import Problem
from vibe_racer.evidence import baseline
from vibe_racer.flows.server import address, local
from vibe_racer.git import commits, peek
from vibe_racer.operations import init
from vibe_racer.tasks import discovery
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.task import Broken
from vibe_racer.tasks.work_records import TrialResults

_SHELL_WORDS = (
    "cd",
    "exit",
    "export",
    ".",
    "set",
    "if",
    "for",
    "while",
    "command",
    "exec",
    "umask",
    "ulimit",
)


class _Unknown(Exception):
    """Neither sound nor at fault, as far as can be told without a trial."""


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


def _program(line: str) -> str | None:
    """The program with which a command begins, unless that is the shell's own."""
    word = re.sub(r"^(?:\w+=\S*\s+|env\s+(?:-u \w+\s+)*)*", "", line).partition(" ")[0]
    return word if re.fullmatch(r"[\w./-]+", word) and word not in _SHELL_WORDS else None


def _commands() -> str:
    project = common.project()
    commands = project.settings.commands
    unknown = []
    for index, line in enumerate([*commands.setup, *commands.checks]):
        program = _program(line)
        if not program or shutil.which(project.root / program if "/" in program else program):
            continue
        if not commands.setup or index == 0:
            where = "an executable file" if "/" in program else "on PATH"
            raise Problem(
                f"`{program}` is not {where}, so `{line}` cannot run. Install it, or correct `commands`."
            )
        unknown.append(f"`{program}`")
    if unknown and not _has_started_in_a_trial(project):
        raise _Unknown(f"not found, unless set-up installs it: {', '.join(dict.fromkeys(unknown))}")
    return "; ".join(commands.checks) or "none, so nothing is verified. Add some under `commands.validate`"


def _has_started_in_a_trial(project: Project) -> bool:
    """A trial is on record only if its set-up succeeded. A check that found faults has started too."""
    last = project.records.load(TrialResults)
    if last is None:
        return False
    started = [result.command for result in last.results if not causes.could_not_start(result)]
    return started == project.settings.commands.checks


def _trial() -> str:
    project = common.project()
    tried = init.try_again(project, SandboxedRunner(), trial.progress)
    trial.show(tried, unfit="fails")
    if tried.setup_failure:
        raise Problem("Set-up fails, so no check was tried.")
    accepted = old_failures.accepted_in(project)
    results = [check.result for check in tried.checks]
    if new := [r.command for r in results if not baseline.is_covered(r, accepted.get(r.command))]:
        raise Problem(f"A task would pause before any work, for: {'; '.join(new)}")
    return "nothing fails beyond the project's baseline"


def _server() -> str:
    if address.team() or local.api_daemon().process():
        return f"running at {local.ensure().ui}"
    return "not running; it starts when it is needed"


@click.command()
@click.option("--trial", "with_trial", is_flag=True, help="Also run set-up and the checks, as `init` does.")
def command(with_trial: bool) -> int:
    """Check git, the login, the settings, the sandbox, the commands and the server. Nothing is spent.

    \b
    Example:
      vibe-racer doctor
    """
    failures: list[str] = []
    checks: list[Callable[[], str]] = [_git, _login, _settings, _sandbox, _commands, _server]
    if with_trial:
        checks.insert(checks.index(_commands), _trial)
    for check in checks:
        name = check.__name__[1:]
        try:
            output.say(f"ok    {name:9} {check()}")
        except _Unknown as doubt:
            advice = "See the trial above" if with_trial else "`vibe-racer doctor --trial` finds out"
            output.say(f"?     {name:9} {doubt}. {advice}", "yellow")
        except Problem as problem:
            text = "not checked, for the reason above" if str(problem) in failures else str(problem)
            output.say(f"FAIL  {name:9} " + text.replace("\n", "\n" + " " * 16), "red")
            failures.append(str(problem))
    return bool(failures)
