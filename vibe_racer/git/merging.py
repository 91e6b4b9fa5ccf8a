"""Merging without a working tree, and moving a branch forward without touching anyone's edits."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vibe_racer.errors import Problem
from vibe_racer.git import history, peek, trees
from vibe_racer.git.repo import GitError, Repo, literal

OLDEST = (2, 38)
_MARKER = re.compile(rb"^(?:<{7,}|>{7,}|\|{7,}|={7})(?: |\r?$)", re.M)
_MAX_PATHS = 200
_MAX_COMMITS = 20


class BaseMoved(Problem):
    """The branch is no longer where it was found. Nothing was changed."""


@dataclass(frozen=True)
class Merge:
    tree: str
    """With markers in the files that conflict."""
    conflicts: list[str]
    remarks: list[str]
    """git's words on each conflict."""


def is_possible() -> bool:
    return tuple(map(int, re.findall(r"\d+", peek.version())[:2])) >= OLDEST


def require_possible() -> None:
    if not is_possible():
        raise Problem(f"This is {peek.version()}. Merging needs git {OLDEST[0]}.{OLDEST[1]} or later.")


def merge(checkout: Repo, ours: str, theirs: str, since: str | None = None) -> Merge:
    """With `since`, each side's changes are counted from that commit, whatever their histories share."""
    if since:  # `--merge-base` came only with git 2.40
        ours = trees.as_commit(checkout, f"{ours}^{{tree}}", [since], "Our side")
        theirs = trees.as_commit(checkout, f"{theirs}^{{tree}}", [since], "Their side")
    options = ("-c", "merge.conflictStyle=diff3", "merge-tree", "--write-tree", "--name-only", "-z")
    answer = os.fsdecode(checkout.raw(*options, ours, theirs, or_code=1))
    listing, _, messages = answer.partition("\0\0")
    tree, *conflicts = listing.rstrip("\0").split("\0")
    remarks = [field.strip() for field in messages.split("\0") if re.match(r"CONFLICT \(.*\): ", field)]
    named = [remark.replace(ours, "the task").replace(theirs, "the other side") for remark in remarks]
    return Merge(tree, conflicts, named)


def with_new_markers(top: Path, tree: str, sides: tuple[str, str], paths: list[str]) -> list[str]:
    """Those of `paths` that hold more lines like a conflict's markers than either side could account for."""
    blobs = [peek.read_blobs(top, [f"{source}:{path}" for path in paths]) for source in (tree, *sides)]
    found = []
    for path, *versions in zip(paths, *blobs, strict=True):
        now, ours, theirs = (_MARKER.findall(version or b"") for version in versions)
        if any(now.count(mark) > ours.count(mark) + theirs.count(mark) for mark in set(now)):
            found.append(path)
    return found


def purposes(checkout: Repo, older: str, newer: str, paths: Iterable[str]) -> str:
    """The messages of the newest commits between the two that changed those paths."""
    listed = [literal(path) for path in list(paths)[:_MAX_PATHS]]
    options = (f"--max-count={_MAX_COMMITS}", "--no-merges", "--no-show-signature", "--format=commit %h%n%B")
    return checkout.run("log", *options, f"{older}..{newer}", "--", *listed)


def fast_forward(repo: Repo, commit: str) -> None:
    """git changes all or nothing, and refuses where an edit or a file of the user's is in the way."""
    options = ("--ff-only", "--quiet", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
    repo.run("merge", *options, "--no-squash", commit)


def _require_no_rebase(common_dir: Path, branch: str) -> None:
    """git does not list a branch as checked out while it is being rebased."""
    for git_dir in (common_dir, *common_dir.glob("worktrees/*")):
        for name in git_dir.glob("rebase-*/head-name"):
            if os.fsdecode(name.read_bytes()).strip() == f"refs/heads/{branch}":
                raise Problem(f"A rebase of {branch} is under way. Finish or abort it.")


def checkout_of(top: Path, branch: str) -> Path | None:
    place = peek.ask(top, "for-each-ref", "--count=1", "--format=%(worktreepath)", f"refs/heads/{branch}")
    return Path(place) if place and Path(place).is_dir() else None


def advance(checkout: Repo, common_dir: Path, branch: str, old: str, new: str) -> None:
    """Move a branch from `old` to its child `new`, with the checkout that has it open, if one has."""
    _require_no_rebase(common_dir, branch)
    ref = f"refs/heads/{branch}"
    place = checkout_of(checkout.top, branch)
    try:
        if place is None:
            checkout.run("update-ref", "-m", "vibe-racer: land", ref, new, old)
        elif history.position(Repo(place)) == (old, branch):
            fast_forward(Repo(place), new)
        else:
            raise BaseMoved(f"{branch} has moved.")
    except GitError as error:
        if peek.commit_of(checkout.top, ref) != old:
            raise BaseMoved(f"{branch} has moved.") from None
        raise Problem(
            f"{branch} could not be moved, and is as it was. Commit, stash or move what is in the way.\n"
            f"{error}"
        ) from None
