"""A worktree's files as a git tree, taken without touching its index or its branch."""

import glob
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from vibe_racer.git.repo import PLAIN_DIFF, Repo, literal

LITTER = (".*.vr-tmp", ".*.sw[op]", ".#*", ".DS_Store", "*.tmp.[0-9]*." + "[0-9a-f]" * 12)
"""The drafts of editors, and those that we and `claude` leave when killed in the middle of a write."""
LINK, NESTED_REPOSITORY, ABSENT = "120000", "160000", "000000"


@dataclass(frozen=True)
class Change:
    path: str
    old_mode: str
    new_mode: str
    old_blob: str


def stage_folder(repo: Repo, plan_dir: str) -> None:
    """Stage the task's folder, even where git ignores it."""
    if (repo.top / plan_dir).is_dir() and not (repo.top / plan_dir).is_symlink():
        litter = (f":(exclude,glob){glob.escape(plan_dir)}/**/{name}" for name in LITTER)
        repo.run("add", "--all", "--force", "--", literal(plan_dir), *litter)


def changes(repo: Repo, before: str, after: str) -> list[Change]:
    fields = repo.names("diff-tree", "-r", "-z", "--no-renames", before, after)
    entries = zip(fields[::2], fields[1::2], strict=True)
    return [Change(path, *details.lstrip(":").split()[:3]) for details, path in entries]


class Snapshots:
    """Works on an index of its own, so that a session cannot hide a change by editing the real one."""

    def __init__(self, repo: Repo, index: Path, plan_dir: str) -> None:
        self._real, self._index, self._plan_dir = repo.git_dir / "index", index, plan_dir
        self.repo = Repo(repo.top, index, repo.excludes)

    def take(self, *, afresh: bool = False) -> str:
        if afresh or not self._index.exists():
            shutil.copy2(self._real, self._index)
        self.repo.run("add", "--all")
        stage_folder(self.repo, self._plan_dir)
        return self.repo.run("write-tree")

    def patch(self, before: str, after: str) -> bytes:
        return self.repo.raw("diff", "--binary", *PLAIN_DIFF, before, after)

    def undo(self, unwanted: list[Change]) -> None:
        """Put those paths back as they were."""
        entries = "".join(f"{change.old_mode} {change.old_blob}\t{change.path}\0" for change in unwanted)
        self.repo.run("update-index", "-z", "--index-info", stdin=os.fsencode(entries))
        for change in unwanted:
            path = self.repo.top / change.path
            if change.old_mode == ABSENT and change.new_mode != NESTED_REPOSITORY:
                path.unlink(missing_ok=True)
        restored = "".join(f"{change.path}\0" for change in unwanted if change.old_mode != ABSENT)
        self.repo.run("checkout-index", "--force", "-z", "--stdin", stdin=os.fsencode(restored))
