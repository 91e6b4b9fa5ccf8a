from pathlib import Path

import click

from vibe_racer import settings
from vibe_racer.agent.runner import SandboxedRunner
from vibe_racer.checks.causes import TESTS_LEFT_OUT
from vibe_racer.cli import output, trial
from vibe_racer.errors import Problem
from vibe_racer.evidence import baseline
from vibe_racer.operations import init
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.project import Project
from vibe_racer.toolchains import detect


def nearest_project() -> Project:
    """In a monorepo, the closest folder with a manifest."""
    found = projects.find(output.START)
    inside = [folder for folder in (output.START, *output.START.parents) if folder.is_relative_to(found.top)]
    root: Path = found.root if found.is_set_up else next(filter(detect.is_a_project, inside), found.top)
    return Project(root, found.top, found.common_dir)


def set_up(project: Project, *, tries: bool = True) -> init.Outcome:
    """Raises, once the file is written, if no task could be verified with it."""
    if tries:
        output.say("Trying the project's commands in a clean checkout. Nothing is spent.", err=True)
    outcome = init.set_up(project, SandboxedRunner() if tries else None, trial.progress)
    choices = outcome.choices
    if outcome.trial:
        output.say("The trial:")
        trial.show(outcome.trial, unfit="left out")
    tried = [check.result.command for check in outcome.trial.checks] if outcome.trial else []
    for line, reason in choices.left_out.items():
        if line not in tried:
            output.say(f"  left out  {line}: {reason}", "yellow")
    if outcome.why_untried:
        output.say(f"Nothing was tried. {outcome.why_untried}", "yellow")
    path = output.near(project.root / settings.FILE)
    output.say(f"Wrote {path}", "green")
    summary = {
        "Base": [choices.base_branch],
        "Setup": choices.setup,
        "Checks": [line for line in choices.checks if line != TESTS_LEFT_OUT],
        "Hosts": choices.hosts,
    }
    for name, values in summary.items():
        output.say(f"  {name + ':':8}{'; '.join(values) or 'none found'}")
    for warning in init.warnings_about(project, choices):
        output.say(warning, "yellow")
    if outcome.has_failed:
        raise Problem(
            f"The project's tests could not run. Fix the cause above, or `commands` in {path}. "
            "Until then, a task pauses before it spends anything. To try again: vibe-racer doctor --trial"
        )
    if not choices.checks:
        output.say(
            "Add your test command under `commands.validate`. Without one, nothing is verified.", "yellow"
        )
    return outcome


@click.command()
@click.option("--no-trial", is_flag=True, help="Write what the project's files say, and run nothing.")
def command(no_trial: bool) -> None:
    """Set this project up: find its commands, and try them in a clean checkout. Nothing is spent.

    Set-up runs outside the sandbox. So does a check that has failed inside it, once, to find the cause.

    \b
    Example:
      vibe-racer init
    """
    project = nearest_project()
    if project.is_set_up:
        project.settings  # noqa: B018 - reports a mistake in them
        output.say(f"{output.near(project.root / settings.FILE)} exists already, and is left as it is.")
        output.say("To try its commands: vibe-racer doctor --trial")
        output.say("To detect them again, delete the file and run: vibe-racer init")
    else:
        tried = set_up(project, tries=not no_trial).trial
        if tried and any(baseline.fails(check.result) for check in tried.fit):
            init.accept_as_baseline(project, tried)
            output.say(
                "The failures above are the project's baseline: tasks tolerate them, and no other.", "yellow"
            )
    project.remember()
    output.say('Next: vibe-racer new "TITLE" -d "what you want"')
