"""Making a commit in a worktree where the operator may be using git at the same moment.

A `git merge` that finds staged changes resets the worktree and applies a stash, and loses files if we commit
meanwhile. So a commit is staged in an index of its own, which takes the real one's place as the branch moves.
"""

import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vibe_racer.git import commits, files, trees
from vibe_racer.git.collecting import wait_for_gc
from vibe_racer.git.repo import GitError, LinkedRepo

_QUIET_SECONDS = 0.5
_LOCK_WAIT_SECONDS = 3


class Overtaken(GitError):
    """The operator moved the branch, or began to. Nothing was committed, and a new draft can be."""


def _last_merge(repo: LinkedRepo) -> float:
    """When a merge, a rebase or a reset last began there."""
    with suppress(FileNotFoundError):
        return (repo.git_dir / "ORIG_HEAD").stat().st_mtime
    return 0


def _let_a_merge_end(repo: LinkedRepo) -> None:
    while 0 <= time.time() - _last_merge(repo) < _QUIET_SECONDS:
        time.sleep(0.05)


def _take_index_lock(repo: LinkedRepo) -> Path:
    lock = repo.git_dir / "index.lock"
    patience = time.monotonic() + _LOCK_WAIT_SECONDS
    while time.monotonic() < patience:
        with suppress(FileExistsError):
            lock.touch(exist_ok=False)
            return lock
        time.sleep(0.05)
    raise GitError(f"A git lock is in the way. If no git command is running, delete {lock}")


@dataclass(frozen=True)
class Committed:
    repo: LinkedRepo
    parent: str
    commit: str
    last_merge: float

    def mend(self) -> None:
        """A merge that began in the very moment of the commit fails, and resets the files to the parent's."""
        repo = self.repo
        if _last_merge(repo) == self.last_merge:
            return
        _let_a_merge_end(repo)
        began_at = (repo.git_dir / "ORIG_HEAD").read_text().strip()
        if began_at != self.parent or repo.head != self.commit or commits.is_unfinished(repo):
            return
        as_before = set(trees.changed_paths(repo, self.parent, self.commit))
        repo.run("reset", "--quiet", "--", ".")
        as_before -= set(trees.changed_paths(repo, self.parent, trees.everything_in_worktree(repo)))
        files.restore(repo, self.commit, as_before)


class Draft:
    def __init__(self, repo: LinkedRepo, branch: str) -> None:
        _let_a_merge_end(repo)
        wait_for_gc(repo)
        commits.require_settled(repo, branch)
        self._repo = repo
        self._branch = branch
        self._last_merge = _last_merge(repo)
        self._parent = repo.head
        self._index = repo.git_dir / "index.commit"
        self._index.with_suffix(".commit.lock").unlink(missing_ok=True)  # left by a run that was killed
        shutil.copy2(repo.git_dir / "index", self._index)
        self.staged = repo.with_index(self._index)
        """The worktree, through the draft's index."""

    def finish(self, message: str | None) -> Committed:
        """Commit what is staged. Without a message nothing is, and only the index is brought up to date."""
        repo = self._repo
        commit = self._parent
        if message:
            wait_for_gc(repo)
            commit = commits.make(repo, files.staged_tree(self.staged), [self._parent], message)
        lock = _take_index_lock(repo)
        try:
            shutil.copy2(self._index, lock)
            subject = (message or "").partition("\n")[0]
            move = (
                "update-ref",
                "-m",
                f"commit: {subject}",
                f"refs/heads/{self._branch}",
                commit,
                self._parent,
            )
            if _last_merge(repo) != self._last_merge:
                raise Overtaken(f"A merge began in {repo.top} while a commit was being made.")
            try:
                repo.run(*move)
            except GitError as error:
                raise error if repo.head == self._parent else Overtaken(str(error)) from None
            lock.replace(repo.git_dir / "index")
        except BaseException:
            lock.unlink(missing_ok=True)
            raise
        return Committed(repo, self._parent, commit, self._last_merge)
