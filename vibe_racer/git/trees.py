"""Making and comparing git trees, without touching a worktree's index or its branch."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vibe_racer.git.collecting import wait_for_gc
from vibe_racer.git.peek import task_folders
from vibe_racer.git.repo import GitError, LinkedRepo, Repo, nul_separated

PLAIN_FILE = "100644"
ABSENT = "000000"
_PINS = "refs/vibe-racer"


@dataclass(frozen=True)
class Change:
    path: str
    new_mode: str
    new_object: str


@contextmanager
def _draft_index(repo: LinkedRepo, tree: str | None) -> Iterator[LinkedRepo]:
    """An index of our own, which starts as `tree`, or else as the real index."""
    wait_for_gc(repo)
    with tempfile.TemporaryDirectory(prefix="draft-", dir=repo.git_dir) as folder:
        draft = repo.with_index(Path(folder, "index"))
        if tree:
            draft.run("read-tree", tree)
        else:
            shutil.copy2(repo.git_dir / "index", Path(folder, "index"))
        yield draft


def _write_without_task_folders(draft: LinkedRepo, plans_dir: str) -> str:
    folders = f":(glob){task_folders(plans_dir)}/**"
    draft.run("rm", "-r", "--cached", "--force", "--quiet", "--ignore-unmatch", "--", folders)
    return draft.run("write-tree")


def code_of(repo: LinkedRepo, revision: str, plans_dir: str) -> str:
    """The tree of a commit, without the tasks' folders."""
    with _draft_index(repo, revision) as draft:
        return _write_without_task_folders(draft, plans_dir)


def code_in_worktree(repo: LinkedRepo, plans_dir: str) -> str:
    """The tree that a commit of everything would have now, without the tasks' folders."""

    def take() -> str:
        with _draft_index(repo, None) as draft:
            draft.run("add", "--all")
            return _write_without_task_folders(draft, plans_dir)

    try:
        return take()
    except GitError:  # until the tree is pinned, a `git gc --prune=now` can take its new objects
        return take()


def tracked_code(repo: LinkedRepo, plans_dir: str) -> str:
    """The same, without any file that is new."""
    with _draft_index(repo, None) as draft:
        draft.run("add", "--update")
        return _write_without_task_folders(draft, plans_dir)


def tree_of(repo: Repo, revision: str) -> str:
    return repo.run("rev-parse", f"{revision}^{{tree}}")


def everything_in_worktree(repo: LinkedRepo) -> str:
    """With new files, and with the tasks' folders."""
    with _draft_index(repo, None) as draft:
        draft.run("add", "--all")
        return draft.run("write-tree")


def changes(repo: Repo, before: str, after: str) -> list[Change]:
    fields = repo.names("diff-tree", "-r", "-z", "--no-renames", before, after)
    found = []
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        _, new_mode, _, new_object, _ = details.split()
        found.append(Change(path, new_mode, new_object))
    return found


def changed_paths(repo: Repo, before: str, after: str) -> list[str]:
    return [change.path for change in changes(repo, before, after)]


def _with_changes(repo: LinkedRepo, tree: str, wanted: Iterable[Change]) -> str:
    # Removals come first, since a file may take the place of a folder.
    ordered = sorted(wanted, key=lambda change: change.new_mode != ABSENT)
    entries = [f"{change.new_mode} {change.new_object}\t{change.path}" for change in ordered]
    if not entries:
        return tree
    with _draft_index(repo, tree) as draft:
        draft.run("update-index", "-z", "--index-info", stdin=nul_separated(entries))
        return draft.run("write-tree")


def with_paths_from(repo: LinkedRepo, tree: str, source: str, paths: Iterable[str]) -> str:
    """`tree`, with those paths as they are in `source`."""
    wanted = set(paths)
    return _with_changes(repo, tree, [c for c in changes(repo, tree, source) if c.path in wanted])


def with_files(repo: LinkedRepo, tree: str, files: Mapping[str, bytes | None], modes_from: str) -> str:
    """`tree`, with these contents. None removes a file. Links and programs stay such, as in `modes_from`."""
    modes = {}
    for source in (tree, modes_from):
        for entry in repo.names("ls-tree", "-r", "-z", source):
            details, _, path = entry.partition("\t")
            modes[path] = details.split()[0]
    wanted = []
    for path, content in files.items():
        if content is None:
            wanted.append(Change(path, ABSENT, "0" * len(tree)))
        else:
            blob = repo.run("hash-object", "-w", "--stdin", stdin=content)
            wanted.append(Change(path, modes.get(path, PLAIN_FILE), blob))
    return _with_changes(repo, tree, wanted)


def as_commit(repo: Repo, tree: str, parents: list[str], subject: str) -> str:
    """A commit that is on no branch."""
    options = [part for parent in parents for part in ("-p", parent)]
    return repo.run("commit-tree", "--no-gpg-sign", *options, "-m", subject, tree)


def pin(repo: Repo, task: str, name: str, target: str) -> str:
    """Keep an object from `git gc`, under a ref of the task's. Returns the ref."""
    ref = f"{_PINS}/{task}/{name}"
    repo.run("update-ref", ref, target)
    return ref


def unpin_trees(repo: Repo, task: str) -> None:
    """Commits stay pinned: they hold work that was kept for the operator."""
    listing = repo.run("for-each-ref", "--format=%(objecttype) %(refname)", f"{_PINS}/{task}/")
    refs = [line.removeprefix("tree ") for line in listing.splitlines() if line.startswith("tree ")]
    if refs:
        repo.run("update-ref", "--stdin", stdin=os.fsencode("".join(f"delete {ref}\n" for ref in refs)))
