"""Ending a step: its documents, its state and its commit, so that a crash cannot split them."""

import zlib
from dataclasses import dataclass

from vibe_racer.checks.hooks import HINT, Hooks
from vibe_racer.circuits.steps import BRIEF
from vibe_racer.git import commits
from vibe_racer.git import files as git_files
from vibe_racer.git.collecting import wait_for_gc
from vibe_racer.tasks import brief, state_file
from vibe_racer.tasks.pauses import NeedsOperator
from vibe_racer.tasks.records import ChangedFiles, LastBrief, Pending
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.task import Documents, Task
from vibe_racer.workspace import leftovers, lifecycle
from vibe_racer.workspace.worktree import Worktree


@dataclass(frozen=True)
class Committer:
    task: Task
    worktree: Worktree
    hooks: Hooks
    log: TaskLog

    def conclude(self, documents: Documents, commit: str | None) -> None:
        """Save the state with these documents, and make the commit if it has a name."""
        self.task.transact(documents, commit)
        self.commit_pending()
        for name, text in documents.items():
            if text:
                self.log.show(name, text)

    def commit_pending(self) -> None:
        """Make the commit that is owed. If it is blocked it stays owed, and the next drive tries it first."""
        task = self.task
        repo = self.worktree.repo
        pending = task.records.load(Pending)
        if not pending or not pending.commit:
            return
        commits.require_settled(repo, task.branch)
        has_code = self._stage_code()
        runs_hooks = has_code and task.state.stage != "dropped"
        self._write_brief(has_code)
        wait_for_gc(repo)
        git_files.stage_folder(repo, task.plan_dir)
        if has_code or git_files.has_staged(repo):
            commits.require_no_secrets(repo)
            message = lifecycle.commit_message(task, pending.commit)
            commits.commit(repo, self.hooks.checked_message(message) if runs_hooks else message)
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
        self.conclude({}, "operator edits")

    def commit_code(self) -> None:
        """The same, but only if code has changed."""
        if self.worktree.uncommitted_code():
            self.commit_edits()

    def _stage_code(self) -> bool:
        """Stage the code if it can be committed. Returns whether there is any."""
        task = self.task
        if task.state.stage == "done":  # the gate committed what it checked, and nothing may follow unchecked
            git_files.unstage_code(self.worktree.repo, task.plan_dir)
            return False
        if not self.worktree.stage_code():
            return False
        if task.state.stage == "dropped":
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
            git_files.unstage_code(self.worktree.repo, task.plan_dir)
        return not refusal

    def _write_brief(self, has_code: bool) -> None:
        task = self.task
        changed = task.records.load(ChangedFiles)
        if has_code or changed is None or task.is_over:
            changed = ChangedFiles(self.worktree.scope(git_files.staged_tree(self.worktree.repo)).paths)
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
