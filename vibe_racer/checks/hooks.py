"""The project's commit hooks. They run code that an agent can edit, so they run in its sandbox."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from vibe_racer.errors import Halt
from vibe_racer.evidence.results import CheckResult
from vibe_racer.git import commits
from vibe_racer.git import files as git_files
from vibe_racer.sandbox.commands import Command, Ran
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.work_records import HookPassed
from vibe_racer.workspace import leftovers, nested
from vibe_racer.workspace.base import Workspace
from vibe_racer.workspace.setup import Installer
from vibe_racer.workspace.worktree import Worktree

HINT = (
    "Hooks run in the sandbox. "
    "To run one outside it, add its name, such as `pre-commit`, to `sandbox.unconfined`."
)
_ON_MESSAGES = {"prepare-commit-msg": ["message"], "commit-msg": []}


@dataclass(frozen=True)
class Hooks:
    worktree: Worktree
    installer: Installer
    log: TaskLog

    @cached_property
    def _folder(self) -> Path:
        project = self.worktree.task.project
        folder = commits.hooks_folder(project.top, self.worktree.path, project.common_dir)
        if not folder.exists() and folder.parent != project.common_dir:
            self.log.say("warning", f"core.hooksPath names {folder}, which does not exist, so no hook runs.")
        return folder

    def _exists(self, name: str) -> bool:
        return os.access(self._folder / name, os.X_OK)

    def _failure_in(self, workspace: Workspace, name: str, *arguments: str) -> Ran | None:
        if not self._exists(name):
            return None
        commands = self.installer.commands
        self.log.announce("info", f"Running the {name} hook")
        hook = self._folder / name
        if hook.is_relative_to(self.worktree.path):
            hook = workspace.path / hook.relative_to(self.worktree.path)
        line = f"cd {shlex.quote(str(workspace.path))} && GIT_EDITOR=: {shlex.join([str(hook), *arguments])}"
        (ran,) = commands.run(workspace, [Command(line, commands.is_confined(name))])
        return ran if ran.code else None

    def _failure_of(self, name: str, *arguments: str) -> Ran | None:
        """Run a hook in the worktree. What it rewrites is kept, and a file that it adds is not committed."""
        if not self._exists(name):
            return None
        worktree = self.worktree
        self.installer.prepare_worktree(worktree)
        repositories = nested.survey(worktree)
        untracked = set(git_files.untracked(worktree.repo))
        try:
            failure = self._failure_in(worktree, name, *arguments)
        finally:
            nested.disarm(worktree, repositories)
            leftovers.sort_out(worktree, self.log)
        new = set(git_files.untracked(worktree.repo)) - untracked
        added = [path for path in sorted(new) if not path.startswith(f"{worktree.task.plan_dir}/")]
        leftovers.leave_out(worktree, dict.fromkeys(added, f"it appeared during the {name} hook"), self.log)
        return failure

    def pre_commit(self) -> CheckResult | None:
        """Its failure, if it fails. It does not run again on a tree that it has passed."""
        worktree = self.worktree
        records = worktree.task.records
        if not self._exists("pre-commit") or not worktree.stage_code():
            return None
        if records.load(HookPassed) == HookPassed(worktree.code()):
            return None
        commits.require_no_secrets(worktree.repo)
        failure = self._failure_of("pre-commit")
        # A formatter fails once, to say that it changed a file.
        if failure and git_files.has_unstaged_code(worktree.repo, worktree.task.plan_dir):
            worktree.stage_code()
            failure = self._failure_of("pre-commit")
        worktree.stage_code()
        if failure:
            notes = [*failure.remedies, HINT]
            return CheckResult(
                command="the pre-commit hook", code=failure.code, output=failure.output, notes=notes
            )
        records.save(HookPassed(worktree.code()))
        return None

    def _message_after(
        self, message: str, scratch: Path, failure_of: Callable[..., Ran | None], remedy: str
    ) -> str:
        if not any(map(self._exists, _ON_MESSAGES)):
            return message
        draft = scratch / f"COMMIT_EDITMSG-{os.urandom(4).hex()}"
        draft.write_text(message)
        for name, arguments in _ON_MESSAGES.items():
            if failure := failure_of(name, str(draft), *arguments):
                raise Halt(
                    f"The {name} hook refused the commit. The work is kept.\n{failure.output}\n"
                    f"{remedy} {HINT}"
                )
        if draft.is_symlink() or not draft.is_file():  # a link could lead to any file of the user's
            return message
        return draft.read_text(errors="replace")

    def checked_message(self, message: str) -> str:
        """The commit message as the hooks leave it."""
        remedy = "Set `commit_subject` in .vibe-racer.yml to a form that it accepts."
        return self._message_after(message, self.worktree.scratch, self._failure_of, remedy)

    @property
    def can_refuse(self) -> bool:
        return any(map(self._exists, ["pre-commit", *_ON_MESSAGES]))

    def judge_commit(self, checkout: Workspace, message: str) -> str:
        """Of what is staged in a clean checkout. That code is proven, so what a hook rewrites is dropped."""
        if failure := self._failure_in(checkout, "pre-commit"):
            raise Halt(f"The pre-commit hook refused the commit.\n{failure.output}\n{HINT}")
        remedy = "Give a message that it accepts, with `--message`."
        return self._message_after(message, checkout.scratch, partial(self._failure_in, checkout), remedy)

    def post_commit(self) -> None:
        if failure := self._failure_of("post-commit"):
            self.log.say("warning", f"The post-commit hook failed:\n{failure.output}")
