"""The trial: set-up and each check on the base's code, in a clean checkout and the sandbox. It is free."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from vibe_racer.checks import causes
from vibe_racer.checks.suite import key_for
from vibe_racer.evidence import baseline
from vibe_racer.evidence.results import CheckResult, named
from vibe_racer.operations.trial_ground import Ground, Progress, ground_for
from vibe_racer.processes.bounded import TIMED_OUT
from vibe_racer.sandbox.commands import CommandRunner
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.work_records import TrialResults
from vibe_racer.toolchains.detection.found import Check, Role
from vibe_racer.workspace.setup import SetupFailed


@dataclass(frozen=True)
class Tried:
    role: Role
    result: CheckResult
    seconds: float
    can_run: bool
    cause: str = ""
    """Why it fails, or cannot run."""
    log: Path | None = None
    """All that it printed."""


@dataclass
class Trial:
    tree: str
    setup_seconds: dict[str, float] = field(default_factory=dict)
    """Of each set-up command that succeeded."""
    setup_failure: SetupFailed | None = None
    checks: list[Tried] = field(default_factory=list)
    """Each way that was tried, in the order of the candidates."""

    @property
    def fit(self) -> list[Tried]:
        return [tried for tried in self.checks if tried.can_run]


def _judge(ground: Ground, role: Role, result: CheckResult) -> Tried:
    seen = ground.seen[result.command]
    if seen.rewritten:
        return Tried(role, result, seen.seconds, False, f"It rewrites {named(seen.rewritten, 3)}.")
    can_run = causes.has_run(result, is_tests=role == "tests") and not (role == "build" and result.code)
    return Tried(role, result, seen.seconds, can_run)


def _confirmed(ground: Ground, tried: Tried, builds: list[str]) -> Tried:
    """One failure, as on a busy machine, must not cost a check its place or be blamed on the sandbox."""
    result = tried.result
    has_findings_only = tried.can_run and not result.failing_tests
    if tried.cause or has_findings_only or causes.evident(result) or causes.remedies(result):
        return tried
    return _judge(ground, tried.role, ground.run([*builds, result.command])[-1])


def _try_each_way(ground: Ground, candidates: list[Check]) -> list[Tried]:
    """First the best way of every check, then the next way of those that could not run."""
    attempts: list[list[Tried]] = [[] for _ in candidates]
    builds: list[str] = []
    while True:
        due = [
            (check, tried)
            for check, tried in zip(candidates, attempts, strict=True)
            if len(tried) < len(check.ways)
            and not any(way.can_run or way.result.code == TIMED_OUT for way in tried)
        ]
        if not due:
            return [way for tried in attempts for way in tried]
        results = ground.run(builds + [check.ways[len(tried)] for check, tried in due])[len(builds) :]
        for (check, tried), result in zip(due, results, strict=True):
            tried.append(_confirmed(ground, _judge(ground, check.role, result), builds))
            if check.role == "build" and tried[-1].can_run:
                builds.append(result.command)


def _lost_lints(attempts: list[Tried], lints_inside: dict[str, list[str]]) -> list[Check]:
    """The linters that only a command which cannot run would have run."""
    kept = {tried.result.command for tried in attempts if tried.can_run}
    kept |= {line.removeprefix("CI=true ") for line in kept}
    kept |= {lint for line in kept for lint in lints_inside.get(line, [])}
    inside = (lint for tried in attempts for lint in lints_inside.get(tried.result.command, []))
    return [Check("lint", [lint]) for lint in dict.fromkeys(inside) if lint not in kept]


def _cause(ground: Ground, tried: Tried, builds: list[str]) -> str:
    """A check that fails in the sandbox is run once outside it, which tells the two kinds of fault apart."""
    result = tried.result
    if tried.cause or (tried.can_run and not baseline.fails(result)):
        return tried.cause
    if result.code in (0, TIMED_OUT) and not result.failing_tests:
        return causes.without_comparison(result)
    if not ground.suite.commands.is_confined(result.command):
        return causes.by_comparison(result, result)
    if not ground.is_trusted:
        return (
            causes.evident(result) or "The base holds an agent's unmerged work, so it was not run unconfined."
        )
    return causes.by_comparison(result, ground.run([*builds, result.command], by_hand=True)[-1])


def run(
    project: Project,
    commit: str,
    candidates: list[Check],
    runner: CommandRunner,
    progress: Progress,
    lints_inside: dict[str, list[str]] | None = None,
) -> Trial:
    """With the project's settings for all but the checks."""
    with ground_for(project, commit, runner, progress) as ground:
        trial = Trial(ground.tree)
        try:
            ground.checkout.move_to(ground.tree)
            builds: list[str] = []
            attempts = _try_each_way(ground, candidates)
            attempts += _try_each_way(ground, _lost_lints(attempts, lints_inside or {}))
            for tried in attempts:
                log = ground.logs.get(tried.result.command)
                trial.checks.append(replace(tried, cause=_cause(ground, tried, builds), log=log))
                if tried.role == "build" and tried.can_run:
                    builds.append(tried.result.command)
        except SetupFailed as failure:
            trial.setup_failure = failure
        failed = trial.setup_failure.line if trial.setup_failure else None
        ran = (line for line in project.settings.commands.setup if line in ground.seen and line != failed)
        trial.setup_seconds = {line: ground.seen[line].seconds for line in ran}
    return trial


def remember(project: Project, trial: Trial) -> None:
    """Keep it for the tasks that start from this tree. The settings must name exactly the checks kept."""
    lines = project.settings.commands.checks
    tried = {way.result.command: way for way in trial.checks}
    if lines and not trial.setup_failure:
        results = [tried[line].result for line in lines]
        found = {line: tried[line].cause for line in lines}
        project.records.save(TrialResults(key_for(project.settings, trial.tree), results, found))
