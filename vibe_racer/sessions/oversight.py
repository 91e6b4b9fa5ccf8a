"""The check after each session. It undoes only what it knows that the session did, and keeps even that.

It needs no sandbox, and a journal carries it over a crash.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from vibe_racer import files
from vibe_racer.errors import Problem
from vibe_racer.git import commits, history, peek
from vibe_racer.sessions import authorship, mending
from vibe_racer.sessions.authorship import Authorship
from vibe_racer.tasks import state_file, transitions
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.work_records import AllowedChanges, Authored, Journal, Versions
from vibe_racer.text import one_line
from vibe_racer.workspace import folders, leftovers, nested
from vibe_racer.workspace.worktree import Worktree


def _holds(path: Path, text: str | None) -> bool:
    return authorship.text_of(path) == text


class Oversight:
    def __init__(self, worktree: Worktree, log: TaskLog) -> None:
        self._worktree = worktree
        self._task = worktree.task
        self._log = log

    @contextmanager
    def watching(
        self, name: str, allowed: AllowedChanges, *, in_worktree: bool = True
    ) -> Iterator[Authorship]:
        """Around one session, or around several that cannot write."""
        task = self._task
        is_confined = not allowed.shell or task.project.settings.sandbox.enabled
        journal = Journal(
            allowed,
            head="" if is_confined else self._worktree.repo.head,
            is_confined=is_confined,
            state_text=authorship.text_of(task.folder / state_file.FILE),
            repositories=nested.survey(self._worktree) if allowed.shell and in_worktree else None,
        )
        index_lock = self._worktree.repo.git_dir / "index.lock"
        was_locked = index_lock.exists()
        task.records.save(journal)
        tracker = Authorship(task, journal)
        try:
            with task.exposed():
                yield tracker
        finally:
            tracker.after_tool()  # for a call that was cut short
            if not is_confined and not was_locked:
                index_lock.unlink(missing_ok=True)  # left by a command that we ended
            fault = self._settle(name, tracker.journal)
        if fault:
            raise Problem(fault)

    def recover(self) -> None:
        """Finish the check that a crash cut short."""
        journal = self._task.records.load(Journal)
        if journal and (fault := self._settle("a session that was cut short", journal)):
            self._log.say("warning", fault)

    def _settle(self, name: str, journal: Journal) -> str | None:
        """Returns why the lap cannot go on, if it cannot."""
        task = self._task
        undone = self._disarm_repositories(journal)
        if not journal.is_confined:
            self._restore_branch(journal.head)
        if journal.terms.shell:
            leftovers.sort_out(self._worktree, self._log)
        authored = {}
        fault = None
        for document, versions in journal.documents.items():
            mended = self._mend(document, versions, journal.terms)
            undone += mended.undone
            fault = fault or mended.fault
            authored[document] = (
                authorship.carried_over(versions.merged, mended.text, versions.sessions) or ""
            )
        if undone:
            offences = one_line(", ".join(undone), 600)
            self._log.say("warning", f"Undone, as this step had no right to: it {offences}.")
            task.apply(transitions.with_risks, [one_line(f"{transitions.UNDONE} {name}: it {offences}.")])
        self._keep_edited_state(journal)
        if authored or journal.doubts or task.records.has(Authored):
            earlier = authorship.authored(task)
            doubts = earlier.doubts + journal.doubts
            task.records.save(Authored(earlier.steps, authored, earlier.drafts | authored, doubts))
        task.save()
        task.records.delete(Journal)
        return fault

    def _mend(self, name: str, versions: Versions, allowed: AllowedChanges) -> mending.Mended:
        task = self._task
        mended = mending.mend(name, versions, allowed, task.circuit, task.shown(name))
        if versions.latest is not None and (mended.undone or versions.had_clash):
            kept = self._task.put_by(name, versions.latest)
            if versions.had_clash:
                self._log.say(
                    "warning", f"You and the session changed the same lines of {name}. Yours stand."
                )
            self._log.say("info", f"The session's version of {name} is kept in {kept}")
        self._put_in_place(name, versions.latest, mended.text)
        return mended

    def _put_in_place(self, name: str, as_left: str | None, text: str | None) -> None:
        """Whatever has changed since the session last wrote the file is the operator's, and stands."""
        path = self._task.folder / name
        while True:
            current = authorship.text_of(path)
            wanted = authorship.carried_over(as_left, current, text)
            if wanted == current:
                return
            if wanted is None or current is None:
                folders.delete(path)  # a link or a folder may have taken the file's place
            if wanted is None or files.write_text(path, wanted, only_if=partial(_holds, path, current)):
                return

    def _keep_edited_state(self, journal: Journal) -> None:
        """The pipeline's own state is about to replace the file."""
        text = authorship.text_of(self._task.folder / state_file.FILE)
        if None not in (text, journal.state_text) and text != journal.state_text:
            kept = self._task.put_by(state_file.FILE, text or "")
            self._log.say("warning", f"state.yml changed while the task ran, and is put back. See {kept}")

    def _disarm_repositories(self, journal: Journal) -> list[str]:
        if journal.repositories is None:
            return []
        moved = nested.disarm(self._worktree, journal.repositories)
        for name, place in moved.items():
            self._log.say(
                "info", f"{name} would make a repository inside the worktree. It is kept in {place}"
            )
        return [f"made {name} a repository" for name in moved]

    def _restore_branch(self, head: str) -> None:
        """With the sandbox off, a commit may be an agent's, which would skip the hooks and the scan."""
        task = self._task
        repo = self._worktree.repo
        now, branch = history.position(repo)
        if (now, branch) == (head, task.branch) or commits.is_unfinished(repo):
            return
        if branch == task.branch and self._brings_in_the_base(head, now):
            return  # undoing a merge or a rebase would make the base's changes look like the task's
        ref = self._worktree.pin(f"kept-{now[:12]}", now)
        history.put_branch_back(repo, task.branch, head)
        self._log.say(
            "warning",
            "The task's branch moved during a session. With the sandbox off that may have been the agent, so "
            f"the branch is put back, and the files stay as they are. The commits are kept under {ref}. "
            f"To get them back: git -C {task.worktree} merge {ref}",
        )

    def _brings_in_the_base(self, before: str, now: str) -> bool:
        task = self._task
        bases = peek.with_upstream(task.project.top, task.base_branch)
        new = history.commits_between(self._worktree.repo, [before], now)
        return new != history.commits_between(self._worktree.repo, [before, *bases], now)
