"""Committing what is staged, behind the secret scan."""

import os
from collections.abc import Sequence
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.errors import Halt
from vibe_racer.git import files, history, peek
from vibe_racer.git.collecting import wait_for_gc
from vibe_racer.git.repo import GitError, LinkedRepo
from vibe_racer.git.scan import scan_staged

_SIGNING_SECONDS = 20
_UNFINISHED = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")


class SecretFound(Halt):
    pass


def require_identity(folder: Path) -> None:
    if peek.ask(folder, "var", "GIT_COMMITTER_IDENT") is None:
        raise Halt(
            "git does not know who you are, so nothing can be committed. Run:\n"
            '  git config --global user.name "Your Name"\n  git config --global user.email you@example.com'
        )


def is_unfinished(repo: LinkedRepo) -> bool:
    """Whether a merge, a rebase or the like is under way."""
    return any((repo.git_dir / name).exists() for name in _UNFINISHED)


def require_settled(repo: LinkedRepo, branch: str) -> None:
    """Staging everything in the middle of a merge would commit its conflict markers."""
    if is_unfinished(repo):
        raise Halt(f"A merge, rebase or cherry-pick is unfinished in {repo.top}. Finish or abort it.")
    # Reading the file saves a call, but under the reftable format it is only a placeholder.
    is_on_branch = os.fsdecode((repo.git_dir / "HEAD").read_bytes()).strip() == f"ref: refs/heads/{branch}"
    if not is_on_branch and history.position(repo)[1] != branch:
        raise Halt(f"{repo.top} is not on the task's branch. Run there: git switch {branch}")


def require_no_secrets(repo: LinkedRepo, shown_in: Path | None = None) -> None:
    if not (leaks := scan_staged(repo)):
        return
    files.unstage(repo, {leak.path for leak in leaks})
    places = "".join(
        f"\n  {(shown_in or repo.top) / leak.path}:{leak.line}: {leak.kind}" for leak in leaks[:20]
    )
    raise SecretFound(
        f"The secret scan blocked the commit. The work is kept, uncommitted.{places}\n"
        f"Remove the secret or, if it is none, put `{secrets.ALLOW_MARKER}` in a comment on that line."
    )


def _is_signing(repo: LinkedRepo) -> bool:
    return repo.config.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1")


def _write_commit(repo: LinkedRepo, arguments: Sequence[str], message: str) -> str:
    """Run a command that makes a commit, and explain why it could not."""
    seconds = _SIGNING_SECONDS if _is_signing(repo) else 900
    try:
        return repo.run(*arguments, stdin=message.encode(), seconds=seconds)
    except GitError as error:
        require_identity(repo.checkout)
        if not _is_signing(repo):
            raise
        raise Halt(
            f"{error}\nCommits are signed here, and nobody can type a passphrase during a drive. "
            "Unlock the key in its agent, or turn commit.gpgSign off. The work is kept."
        ) from None


def commit(repo: LinkedRepo, message: str) -> None:
    """In a new worktree, where nobody else is at work yet. Elsewhere, use a `Draft`."""
    wait_for_gc(repo)
    _write_commit(repo, ["commit", "--quiet", "--cleanup=whitespace", "--file=-"], message)


def make(repo: LinkedRepo, tree: str, parents: Sequence[str], message: str) -> str:
    """A commit, signed if the user's are, that no branch has yet."""
    sign = ["-S"] if _is_signing(repo) else []
    ancestry = [part for parent in parents for part in ("-p", parent)]
    return _write_commit(repo, ["commit-tree", *sign, *ancestry, tree], f"{message.strip()}\n")


def hooks_folder(checkout: Path, worktree: Path, common_dir: Path) -> Path:
    """The checkout's hooks come first: a worktree lacks ignored ones, and an agent can edit its own."""
    configured = peek.ask(checkout, "config", "--type=path", "core.hooksPath")
    if not configured:
        return common_dir / "hooks"
    return checkout / configured if (checkout / configured).is_dir() else worktree / configured
