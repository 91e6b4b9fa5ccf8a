"""Ending a step: its documents, its state and its commit, so that a crash cannot split them."""

import zlib
from dataclasses import dataclass

from vibe_racer.checks.hooks import HINT, Hooks
from vibe_racer.circuits.steps import BRIEF
from vibe_racer.git import commits
from vibe_racer.git import files as git_files
from vibe_racer.git.drafts import Committed, Draft, Overtaken
from vibe_racer.git.repo import LinkedRepo
from vibe_racer.tasks import brief, state_file
from vibe_racer.tasks.pauses import NeedsOperator
from vibe_racer.tasks.records import ChangedFiles, LastBrief, Pending
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.task import Documents, Task
from vibe_racer.workspace import leftovers, lifecycle
from vibe_racer.workspace.worktree import Worktree

_TRIES = 10


@dataclass
class Committer:
    task: Task
    worktree: Worktree
    hooks: Hooks
    log: TaskLog
    _last: Committed | None = None

    def conclude(self, documents: Documents, commit: str | None) -> None:
        """Save the state with these documents, and make the commit if it has a name."""
        self.mend()
        self.task.transact(documents, commit)
        self.commit_pending()
        for name, text in documents.items():
            if text:
                self.log.show(name, text)

    def commit_pending(self) -> None:
        """Make the commit that is owed. If it is blocked it stays owed, and the next drive tries it first."""
        pending = self.task.records.load(Pending)
        if not pending or not pending.commit:
            return
        for tries_left in reversed(range(_TRIES)):
            try:
                self._commit(pending.commit)
                return
            except Overtaken:
                if not tries_left:
                    raise

    def mend(self) -> None:
        """Put back what a merge of the operator's took, if it collided with the last commit."""
        if self._last:
            self._last.mend()

    def _commit(self, what: str) -> None:
        task = self.task
        commits.require_settled(self.worktree.repo, task.branch)
        takes_code = self._may_commit_code()
        draft = Draft(self.worktree.repo, task.branch)
        staged = draft.staged
        has_code = False
        if takes_code:
            has_code = bool(git_files.stage_code(staged, task.project.plans_in_repo, task.plan_dir))
        else:
            git_files.unstage_code(staged, task.plan_dir)
        self._write_brief(staged, has_code)
        git_files.stage_folder(staged, task.plan_dir)
        runs_hooks = has_code and task.state.stage != "dropped"
        message = None
        if has_code or git_files.has_staged(staged):
            commits.require_no_secrets(staged)
            message = lifecycle.commit_message(task, what)
        if message and runs_hooks:
            message = self.hooks.checked_message(message)
        self._last = draft.finish(message)
        task.records.delete(Pending)
        if runs_hooks:
            self.hooks.post_commit()

    def commit_edits(self, *, ticks_too: bool = False) -> None:
        """Commit what the operator changed, apart from any lap's work. Mere ticks go with the next commit."""
        repo = self.worktree.repo
        folder = self.task.plan_dir
        entries = git_files.status(repo)
        if not entries:
            return
        only_documents = all(entry.startswith(f" M {folder}/") for entry in entries)
        if (
            only_documents
            and not ticks_too
            and not git_files.has_more_than_ticks(repo, folder, state_file.FILE)
        ):
            return
        leftovers.sort_out(self.worktree, self.log)
        self.conclude({}, lifecycle.OPERATOR_EDITS)

    def commit_code(self) -> None:
        """The same, but only if code has changed."""
        if self.worktree.uncommitted_code():
            self.commit_edits()

    def _may_commit_code(self) -> bool:
        stage = self.task.state.stage
        if stage == "done":  # the gate committed what it checked, and nothing may follow unchecked
            return False
        if stage == "dropped":
            self.log.say("info", "The work is being put away as it is, without the project's commit hooks.")
            return True
        try:
            failure = self.hooks.pre_commit()
            refusal = failure and f"The pre-commit hook failed:\n{failure.output}\n{HINT}"
        except NeedsOperator as need:
            refusal = f"The commit hooks cannot run. {need}"
        if refusal:
            self.log.say(
                "warning", f"{refusal}\nSo the code stays in the worktree, uncommitted, for the next step."
            )
        return not refusal

    def _write_brief(self, staged: LinkedRepo, has_code: bool) -> None:
        task = self.task
        changed = task.records.load(ChangedFiles)
        if has_code or changed is None or task.is_over:
            changed = ChangedFiles(self.worktree.scope(git_files.staged_tree(staged)).paths)
            task.records.save(changed)
            if changed.paths:
                self.log.show("changed files", brief.changed_files(changed.paths))
        text = brief.render(task, changed.paths)
        self._replace_brief(text)
        self.log.show("run brief", text)
        self.log.show("cost", brief.cost(task.state))

    def _replace_brief(self, text: str) -> None:
        """It is written anew for each commit, so what the operator wrote in it is put by."""
        task = self.task
        current = task.read(BRIEF)
        digests = [zlib.crc32(version.encode(errors="replace")) for version in (current, text)]
        last = task.records.load(LastBrief)
        if current and last and digests[0] not in last.digests:
            self.log.say(
                "warning", f"{BRIEF} is written anew. Your version is kept in {task.put_by(BRIEF, current)}"
            )
        task.records.save(LastBrief(digests))
        task.write(BRIEF, text)
