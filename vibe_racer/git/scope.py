"""Exactly one task's changes, even after part of it was merged or the base was merged in."""

import re
from dataclasses import dataclass

from vibe_racer.git import history, peek, trees
from vibe_racer.git.repo import PLAIN_DIFF, LinkedRepo, literal

_BATCH = 500


@dataclass(frozen=True)
class Scope:
    repo: LinkedRepo
    base: str
    """The commit at which the task began."""
    tip: str
    """The task's code, as a tree."""
    alone: list[str]
    """Files that only this task changed."""
    shared: list[str]
    """Files that other work changed too. They are shown commit by commit."""
    commits: list[str]
    last_merged: str
    """The newest commit of the base branch that the task has."""

    @property
    def paths(self) -> list[str]:
        return sorted(self.alone + self.shared)

    def has_special_files(self) -> bool:
        """A link or a program is no prose, whatever its name."""
        paths = set(self.paths)
        modes = {c.new_mode for c in trees.changes(self.repo, self.base, self.tip) if c.path in paths}
        return not modes <= {trees.PLAIN_FILE, trees.ABSENT}

    def without_the_task(self) -> str:
        """The base's code: `tip` with this task's changes taken out, and other people's left in."""
        tree = trees.with_paths_from(self.repo, self.tip, self.base, self.alone)
        if self.shared:
            tree = trees.with_paths_from(self.repo, tree, self.last_merged, self.shared)
        return tree

    def diff(self) -> str:
        whole = ("diff", *PLAIN_DIFF, self.base, self.tip)
        by_commit = ("log", "--no-walk=unsorted", "-p", "--format=commit %h %s", *PLAIN_DIFF, *self.commits)
        uncommitted = ("diff", *PLAIN_DIFF, "HEAD", self.tip)
        parts = []
        for paths, command in ((self.alone, whole), (self.shared, by_commit), (self.shared, uncommitted)):
            for start in range(0, len(paths), _BATCH):
                parts.append(self.repo.raw(*command, "--", *map(literal, paths[start : start + _BATCH])))
        return b"".join(parts).decode(errors="replace")


def task_scope(
    repo: LinkedRepo, name: str, base_commit: str, base_branch: str, plans_dir: str, tip: str
) -> Scope:
    """A commit is the task's if it says so, or if the base branch does not have it. `tip` is a tree."""
    entries = repo.names("log", "--reverse", "-z", "--format=%H %P%n%B", f"{base_commit}..HEAD", "--")
    signed = re.compile(
        rf"^{history.TRAILER}: {re.escape(name)}$|^vibe-racer: .* for #{int(name[:4])}$", re.M
    )
    commits = []
    unsigned = set()
    for entry in entries:
        commit, *parents = entry.partition("\n")[0].split()
        if len(parents) <= 1:
            commits.append(commit)
            if not signed.search(entry):
                unsigned.add(commit)
    known = peek.with_upstream(repo.checkout, base_branch) if unsigned else []
    foreign = unsigned - set(history.commits_between(repo, [base_commit, *known], "HEAD")) if known else set()
    task_folder = re.compile(rf"{re.escape(plans_dir)}/\d{{4}}_[^/]*/")

    def code(paths: set[str]) -> list[str]:
        return sorted(path for path in paths if not task_folder.match(path))

    since_base = set(trees.changed_paths(repo, base_commit, tip))
    if not foreign:
        return Scope(repo, base_commit, tip, code(since_base), [], [], base_commit)
    own = [commit for commit in commits if commit not in foreign]
    last_merged = peek.merge_base(repo.checkout, repo.head, *known) or base_commit
    # Against `last_merged`, and not HEAD: a change can also come in with the resolution of a merge.
    ours = history.paths_changed_by(repo, own) | set(trees.changed_paths(repo, last_merged, tip))
    theirs = history.paths_changed_by(repo, foreign)
    alone = code((ours - theirs) & since_base)
    return Scope(repo, base_commit, tip, alone, code(ours & theirs), own, last_merged)
