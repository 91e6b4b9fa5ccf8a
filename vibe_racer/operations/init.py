"""Setting a project up: find its commands, try them, and write the settings."""

from dataclasses import dataclass, replace

from vibe_racer import files, secrets, settings, yaml_files
from vibe_racer.checks import old_failures
from vibe_racer.checks.causes import TESTS_LEFT_OUT
from vibe_racer.errors import Halt, Problem
from vibe_racer.evidence.commands import looks_like_tests
from vibe_racer.git import peek
from vibe_racer.operations import committed_files, settings_file
from vibe_racer.operations import trial as trials
from vibe_racer.operations.settings_file import Choices
from vibe_racer.operations.trial import Trial
from vibe_racer.operations.trial_ground import Progress
from vibe_racer.sandbox.commands import CommandRunner
from vibe_racer.tasks.project import Project
from vibe_racer.text import plural
from vibe_racer.toolchains import detect, registries
from vibe_racer.toolchains.detection.found import Check, Role, Toolchain
from vibe_racer.toolchains.detection.project_files import ProjectFiles
from vibe_racer.workspace import lifecycle


@dataclass(frozen=True)
class Outcome:
    choices: Choices
    trial: Trial | None
    why_untried: str = ""

    @property
    def has_failed(self) -> bool:
        """Whether set-up fails, or the project has tests and none of them can run."""
        return bool(self.trial and self.trial.setup_failure) or TESTS_LEFT_OUT in self.choices.checks


def _lacks_its_tests(found: Toolchain, trial: Trial | None) -> bool:
    """Whether the project has tests, and every way to run them is left out."""
    if not any(check.role == "tests" for check in found.checks):
        return any(map(looks_like_tests, found.left_out))
    if trial is None or trial.setup_failure:
        return False
    return not any(tried.role == "tests" for tried in trial.fit)


def _adopt(project: Project, choices: Choices) -> str:
    """Make these the project's settings, in memory. Returns their text."""
    text = secrets.mask(settings_file.render(choices))
    project.settings = yaml_files.parse(settings.Settings, text, project.root / settings.FILE)
    return text


def _base_commit(project: Project) -> str:
    if peek.commit_of(project.top, "HEAD") is None:
        raise Problem("The repository has no commit yet.")
    return lifecycle.start_point(project, project.base_branch)


def _read(project: Project, source: ProjectFiles, base: str) -> tuple[Toolchain, Choices]:
    found = detect.detect(source.root, source.top)
    hosts = registries.hosts(project.root, source, found.managers)
    return found, Choices(
        base_branch=base,
        commit_subject=detect.commit_subject(source.top) or detect.commit_subject(project.top),
        readme=detect.readme(source.root),
        setup=found.setup,
        reports=found.reports,
        hosts=hosts,
        checks=[check.ways[0] for check in found.checks],
        left_out=found.left_out,
        only_in_ci=found.only_in_ci,
        lacks_registry=bool(found.managers) and not hosts,
    )


def _detect(project: Project) -> tuple[Toolchain, Choices]:
    """From the base's files, on which tasks start. The checkout's serve a project that is not there yet."""
    base = peek.detect_base(project.top)
    if commit := peek.commit_of(project.top, base):
        with committed_files.copy_of(commit, project.root, project.top) as source:
            found, choices = _read(project, source, base)
        if found.setup or found.checks or found.left_out:
            return found, choices
    return _read(project, ProjectFiles(project.root, project.top), base)


def warnings_about(project: Project, choices: Choices) -> list[str]:
    found = list(choices.about_ci)
    if choices.lacks_registry:
        found.append(settings_file.NO_REGISTRY)
    if behind := peek.commits_behind(project.top, choices.base_branch):
        found.append(
            f"{choices.base_branch} is {plural(behind, 'commit')} behind its upstream. "
            "These settings, and tasks, start from it as it is here."
        )
    return found


def set_up(project: Project, runner: CommandRunner | None, progress: Progress) -> Outcome:
    """Without a runner, nothing is tried. The file is written last, so an interrupted run can be repeated."""
    found, choices = _detect(project)
    _adopt(project, choices)
    project.remember()
    trial = None
    why_untried = ""
    if runner and (found.setup or found.checks):
        try:
            trial = trials.run(
                project, _base_commit(project), found.checks, runner, progress, found.lints_inside
            )
        except (Halt, Problem) as obstacle:
            why_untried = str(obstacle)
    # After a failed set-up the checks stay, so that a task stops at the cause instead of verifying nothing.
    if trial and not trial.setup_failure:
        unfit = {tried.result.command: tried.cause for tried in trial.checks if not tried.can_run}
        checks = list(dict.fromkeys(tried.result.command for tried in trial.fit))
        choices = replace(choices, checks=checks, left_out=choices.left_out | unfit)
    lacks_tests = _lacks_its_tests(found, trial)
    if lacks_tests:
        choices = replace(choices, checks=[*choices.checks, TESTS_LEFT_OUT])
    files.write_text(project.root / settings.FILE, _adopt(project, choices))
    if trial and not lacks_tests and project.settings.commands.checks == choices.checks:
        trials.remember(project, trial)
    return Outcome(choices, trial, why_untried)


def accept_as_baseline(project: Project, trial: Trial) -> None:
    old_failures.accept(project, [tried.result for tried in trial.fit])


def try_again(project: Project, runner: CommandRunner, progress: Progress) -> Trial:
    """The trial of the settings as they now are."""
    lines = project.settings.commands.checks
    checks = [Check(_role_of(line), [line]) for line in lines]
    trial = trials.run(project, _base_commit(project), checks, runner, progress)
    trials.remember(project, trial)
    return trial


def _role_of(line: str) -> Role:
    if looks_like_tests(line):
        return "tests"
    return "build" if "build" in line.split() or "--build" in line else "lint"
