"""A task's clean checkout and suite, for the base's code alone: no branch, no worktree, no session."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vibe_racer import files, secrets
from vibe_racer.checks.suite import Suite
from vibe_racer.errors import Problem
from vibe_racer.evidence.results import CheckResult
from vibe_racer.evidence.runners import untrusted
from vibe_racer.git import files as git_files
from vibe_racer.git.repo import LinkedRepo
from vibe_racer.sandbox.commands import Command, CommandRunner, Ran
from vibe_racer.sandbox.site import Site
from vibe_racer.tasks import lock
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.reporting import SILENT, TaskLog
from vibe_racer.tasks.state import Base, CircuitChoice, Identity, Position, State, Wishes
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.tasks.task import Task
from vibe_racer.text import printable
from vibe_racer.workspace import excludes, folders
from vibe_racer.workspace.clean_checkout import CleanCheckout
from vibe_racer.workspace.commands import ProjectCommands
from vibe_racer.workspace.setup import Installer
from vibe_racer.workspace.worktree import Worktree

Progress = Callable[[str], None]


class _TrialTask(Task):
    def __init__(self, project: Project, commit: str) -> None:
        base = Base(project.base_branch, commit, None)
        state = State(Identity("Trial"), Position("done"), CircuitChoice("race"), base, Wishes())
        super().__init__(project, "0000_trial", state)
        self._commit = commit

    @property
    def branch(self) -> str:
        return self._commit


class _BaseOnly(Worktree):
    """Stands where a task's worktree would. It only reads the user's repository."""

    @cached_property
    def repo(self) -> LinkedRepo:
        project = self.task.project
        return LinkedRepo(project.top, project.common_dir, project.top)

    def pin(self, name: str, target: str) -> str:
        return target  # a trial leaves no ref behind


@dataclass(frozen=True)
class Observation:
    seconds: float
    rewritten: list[str]
    """The tracked files that the command changed."""


@dataclass
class _Observer:
    """A `CommandRunner` that runs one command at a time, to time each and see what it changes."""

    runner: CommandRunner
    progress: Progress
    logs_dir: Path
    checks: list[str] = field(default_factory=list)
    """Those that are about to run, as the settings have them."""
    seen: dict[str, Observation] = field(default_factory=dict)
    logs: dict[str, Path] = field(default_factory=dict)

    def require_ready(self, site: Site) -> None:
        self.runner.require_ready(site)

    def run(self, site: Site, commands: Sequence[Command], must_stop: Callable[[], bool]) -> list[Ran]:
        repo = LinkedRepo(site.tree, site.git_dir, site.user_checkout)
        runs = []
        for command in commands:
            is_check = command.log is not None and bool(self.checks)
            line = self.checks.pop(0) if is_check else command.line
            self.progress(line)
            before = set(git_files.modified(repo))
            start = time.monotonic()
            runs += self.runner.run(site, [command], must_stop)
            seconds = time.monotonic() - start
            self.seen[line] = Observation(seconds, sorted(set(git_files.modified(repo)) - before))
            if command.log and is_check:
                self._keep(line, untrusted.read_log(command.log) or runs[-1].output, command.confined)
        return runs

    def _keep(self, line: str, output: str, is_confined: bool) -> None:
        """A check's own log goes with the checkout. All of its runs are kept in one file."""
        path = self.logs.setdefault(line, self.logs_dir / f"{len(self.logs) + 1}.log")
        earlier = path.read_text("utf-8") if path.exists() else ""
        where = "in" if is_confined else "outside"
        run = secrets.mask(printable(f"$ {line}  # {where} the sandbox\n{output}\n"))
        files.write_text(path, earlier + run, durable=False)


class Ground:
    def __init__(self, task: Task, tag: str, runner: CommandRunner, progress: Progress) -> None:
        project = task.project
        worktree = _BaseOnly(task, tag)
        log = TaskLog(task, SILENT)
        logs_dir = project.private / "trial-output"
        folders.delete(logs_dir)
        logs_dir.mkdir(parents=True)
        self._observer = _Observer(runner, progress, logs_dir)
        self.logs = self._observer.logs
        stop = StopSignal(task)
        commands = ProjectCommands(self._observer, project.settings, stop)
        self.checkout = CleanCheckout(worktree, Installer(project, commands, log))
        self.suite = Suite(task, self.checkout, commands, log)
        no_sandbox = project.settings.sandbox.model_copy(update={"enabled": False})
        unconfined = project.settings.model_copy(update={"sandbox": no_sandbox})
        self._by_hand = Suite(task, self.checkout, ProjectCommands(self._observer, unconfined, stop), log)
        self.tree = worktree.code_of(task.branch)
        self.is_trusted = worktree.trusted_commit == task.branch
        excludes.write(task, worktree.repo)

    @property
    def seen(self) -> dict[str, Observation]:
        return self._observer.seen

    def run(self, lines: list[str], *, by_hand: bool = False) -> list[CheckResult]:
        """`by_hand` is outside the sandbox, where set-up runs too."""
        assert self.is_trusted or not by_hand
        self._observer.checks = list(lines)
        return (self._by_hand if by_hand else self.suite).run(self.tree, lines)


@contextmanager
def ground_for(project: Project, commit: str, runner: CommandRunner, progress: Progress) -> Iterator[Ground]:
    task = _TrialTask(project, commit)
    if lock.is_live(task):
        raise Problem("A trial of this project is running already.")
    with lock.hold(task) as hold:
        ground = Ground(task, hold.tag, runner, progress)
        try:
            yield ground
        finally:
            ground.checkout.remove()
            folders.delete(task.readonly_dir)
            folders.delete(task.private / "caches")
