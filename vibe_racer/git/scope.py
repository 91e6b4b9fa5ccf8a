"""Exactly one task's changes, even after part of it was merged or the base was merged in."""

import re
from dataclasses import dataclass

from vibe_racer.git import peek
from vibe_racer.git.commits import TRAILER
from vibe_racer.git.repo import PLAIN_DIFF, Repo, literal
from vibe_racer.git.snapshots import ABSENT, changes

_BATCH = 500


@dataclass(frozen=True)
class Scope:
    repo: Repo
    base: str
    tip: str
    alone: list[str]
    """Files that only this task changed."""
    shared: list[str]
    """Files that other work changed too. They are shown commit by commit."""
    commits: list[str]

    @property
    def paths(self) -> list[str]:
        return sorted(self.alone + self.shared)

    def has_special_files(self) -> bool:
        """A link or a program is no prose, whatever its name."""
        paths = set(self.paths)
        modes = {
            change.new_mode for change in changes(self.repo, self.base, self.tip) if change.path in paths
        }
        return not modes <= {"100644", ABSENT}

    def diff(self) -> str:
        parts = []
        for paths, command in (
            (self.alone, ("diff", *PLAIN_DIFF, self.base, self.tip)),
            (
                self.shared,
                ("log", "--no-walk=unsorted", "-p", "--format=commit %h %s", *PLAIN_DIFF, *self.commits),
            ),
        ):
            for start in range(0, len(paths), _BATCH):
                parts.append(self.repo.raw(*command, "--", *map(literal, paths[start : start + _BATCH])))
        return b"".join(parts).decode(errors="replace")


def _paths_of(repo: Repo, commits: list[str]) -> set[str]:
    arguments = (
        "diff-tree",
        "--stdin",
        "-r",
        "-z",
        "--root",
        "--name-only",
        "--no-renames",
        "--no-commit-id",
    )
    listing = repo.run(*arguments, stdin="".join(f"{commit}\n" for commit in commits).encode())
    return set(listing.split("\0")) - {""}


def task_scope(repo: Repo, name: str, base_commit: str, base_branch: str, plans_dir: str, tip: str) -> Scope:
    """A commit is the task's if it says so, or if the base branch does not have it. `tip` is a tree."""
    records = repo.names(
        "log", "--no-merges", "--reverse", "-z", "--format=%H %B", f"{base_commit}..HEAD", "--"
    )
    number = int(name[:4])
    signed = re.compile(rf"^{TRAILER}: {re.escape(name)}$|\A\w+ vibe-racer: .* for #{number}$", re.M)
    foreign = [record.partition(" ")[0] for record in records if not signed.search(record)]
    if foreign:
        known = peek.with_upstream(repo.top, base_branch)
        unmerged = set(repo.run("rev-list", "HEAD", "--not", base_commit, *known, "--").split())
        foreign = [commit for commit in foreign if commit not in unmerged]

    def code(paths: set[str]) -> list[str]:
        return sorted(path for path in paths if not re.match(rf"{re.escape(plans_dir)}/\d{{4}}_", path))

    def differing(start: str) -> set[str]:
        return set(repo.names("diff-tree", "-r", "-z", "--name-only", "--no-renames", start, tip))

    if not foreign:
        return Scope(repo, base_commit, tip, code(differing(base_commit)), [], [])
    others = set(foreign)
    own = [commit for record in records if (commit := record.partition(" ")[0]) not in others]
    ours, theirs = _paths_of(repo, own) | differing("HEAD"), _paths_of(repo, foreign)
    return Scope(
        repo, base_commit, tip, code((ours - theirs) & differing(base_commit)), code(ours & theirs), own
    )
