"""`copy` and `commands.setup`, which make a checkout fit to run the project."""

import os
import shutil
from dataclasses import dataclass, replace

from vibe_racer.documents.pause import Notice
from vibe_racer.git import files as git_files
from vibe_racer.sandbox.commands import Command, Ran
from vibe_racer.tasks.pauses import NeedsOperator
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.records import Prepared
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.workspace import excludes, nested
from vibe_racer.workspace.base import Workspace
from vibe_racer.workspace.commands import UNCONFINED_HINT, ProjectCommands
from vibe_racer.workspace.missing import missing_program
from vibe_racer.workspace.worktree import Worktree


class SetupFailed(NeedsOperator):
    def __init__(self, line: str, ran: Ran, *, was_confined: bool) -> None:
        why = f"The setup command `{line}` failed with exit code {ran.code}."
        if missing := missing_program(ran.code, ran.output):
            why += f" {missing}"
        items = ["Fix the cause, or `commands.setup` in .vibe-racer.yml."]
        notes = [*ran.remedies, UNCONFINED_HINT] if was_confined else []
        super().__init__("setup", Notice("setup", why, items, output=ran.output, notes=notes))
        self.line = line
        self.ran = ran
        self.tree: str | None = None
        """In a clean checkout, the changed tree for which set-up was being run again."""


@dataclass(frozen=True)
class Installer:
    project: Project
    commands: ProjectCommands
    log: TaskLog

    @property
    def recipe(self) -> list[list[str]]:
        return [self.project.settings.commands.setup, self.project.settings.copies]

    def copy_files(self, workspace: Workspace) -> None:
        for name in self.project.settings.copies:
            source = self.project.root / name
            target = workspace.cwd / name
            if not source.exists():
                self.log.say("warning", f"`copy` names {name}, which the checkout does not have.")
            elif not os.path.lexists(target) and target.resolve().is_relative_to(workspace.path):
                target.parent.mkdir(parents=True, exist_ok=True)
                if source.is_dir():
                    shutil.copytree(source, target, symlinks=True)
                else:
                    shutil.copy2(source, target)

    def run(self, workspace: Workspace, lines: list[str], *, is_trusted: bool) -> None:
        """They run unconfined only where no agent can have written what they run."""
        for line in lines:
            self.log.announce("info", f"Setting up: {line}")
            confined = not is_trusted and self.commands.is_confined(line)
            (ran,) = self.commands.run(workspace, [Command(line, confined)])
            if ran.code:
                raise SetupFailed(line, ran, was_confined=confined)

    def prepare_worktree(self, worktree: Worktree) -> None:
        """Before its first command. It is done again if the settings change, or its results are deleted."""
        records = worktree.task.records
        last = records.load(Prepared) or Prepared()
        is_intact = all(os.path.lexists(worktree.path / entry) for entry in last.installed)
        if last.recipe == self.recipe and is_intact:
            return
        if not any(self.recipe):
            records.save(replace(last, recipe=self.recipe, installed=[]))
            return
        unversioned = set(git_files.unversioned_entries(worktree.repo))
        self._install(worktree, last, has_had_a_shell=last.recipe is not None and bool(unversioned))
        installed = set(git_files.unversioned_entries(worktree.repo)) - unversioned
        lasting = sorted(entry for entry in installed if "cache" not in entry)
        records.save(replace(records.load(Prepared) or last, recipe=self.recipe, installed=lasting))

    def _install(self, worktree: Worktree, last: Prepared, *, has_had_a_shell: bool) -> None:
        """What it leaves is noted even when it fails or is killed, so that none of it is ever committed."""
        task = worktree.task
        before = git_files.untracked_entries(worktree.repo) if last.before is None else last.before

        def note_what_is_left(*, is_over: bool) -> None:
            new = set(git_files.untracked_entries(worktree.repo)) - set(before)
            left = (task.records.load(Prepared) or last).left
            left = sorted({*left, *(path for path in new if not path.startswith(task.plan_dir))})
            task.records.save(replace(last, left=left, before=None if is_over else before))
            excludes.write(task, worktree.repo)

        note_what_is_left(is_over=False)
        # A session with a shell can have left ignored files, which no tree shows.
        is_trusted = not has_had_a_shell and worktree.is_untouched()
        repositories = nested.survey(worktree)
        try:
            self.copy_files(worktree)
            self.run(worktree, task.project.settings.commands.setup, is_trusted=is_trusted)
        finally:
            if not is_trusted:
                nested.disarm(worktree, repositories)
            note_what_is_left(is_over=True)
