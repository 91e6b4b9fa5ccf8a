"""Removing a task's checkouts. Nothing is deleted that exists nowhere else, and any step can be repeated."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from vibe_racer.evidence.leftovers import is_disposable
from vibe_racer.git import files as git_files
from vibe_racer.git import history, peek, trees, worktrees
from vibe_racer.git.repo import LinkedRepo, Repo
from vibe_racer.home import private_folder
from vibe_racer.tasks import link
from vibe_racer.tasks.records import LeftOut, Prepared
from vibe_racer.tasks.task import Folder, scratch_for
from vibe_racer.tasks.work_records import TreeResults
from vibe_racer.workspace import folders, nested
from vibe_racer.workspace.base import open_repo


def kept_folder(task: Folder) -> Path:
    """Where files are put by."""
    return private_folder("kept") / task.project.key / task.name


def _doomed(task: Folder) -> Path:
    """What the worktree is called while it is being deleted, so that nobody takes it for whole."""
    return task.worktree.with_name(f".{task.name}.removing")


def remove_clean_checkout(task: Folder) -> None:
    path = task.clean_checkout
    if path.exists() or worktrees.record_of(task.project.common_dir, path):
        worktrees.forget(task.project.common_dir, path)
        folders.delete(path)
        folders.delete(scratch_for(path))


def _is_a_copy(task: Folder, path: Path) -> bool:
    """Whether the user's checkout has the same file, as it does for `copy`."""
    original = task.project.top / path.relative_to(task.worktree)
    are_files = path.is_file() and original.is_file() and original.resolve() != path.resolve()
    return are_files and filecmp.cmp(path, original, shallow=False)


def _irreplaceable(task: Folder, path: Path) -> Iterator[Path]:
    """Of an untracked file or folder, the parts that must be kept."""
    is_folder = path.is_dir() and not path.is_symlink()
    if is_folder and os.path.lexists(path / ".git"):
        yield path
    elif is_disposable(path):
        # A dependency that was installed from a repository may have been worked on.
        yield from (mark.parent for mark in nested.find(path) if mark.name != "HEAD") if is_folder else ()
    elif is_folder:
        for inner in sorted(path.iterdir()):
            yield from _irreplaceable(task, inner)
    elif not _is_a_copy(task, path):
        yield path


def _put_by(task: Folder, path: Path) -> Path:
    target = kept_folder(task) / path.relative_to(task.worktree)
    while os.path.lexists(target):  # from an earlier removal of a task with this name
        target = target.with_name(f"{target.name}~")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, target)
    return target


def _put_by_all(task: Folder, repo: LinkedRepo) -> None:
    folders.unlock_all(task.worktree)
    for name in git_files.submodule_paths(repo):
        if worktrees.holds_work(repo, name):
            if git_dir := worktrees.submodule_git_dir(repo, name):
                worktrees.make_standalone(task.worktree / name, git_dir)
            _put_by(task, task.worktree / name)
            (task.worktree / name).mkdir()  # so that a second try finds no change to commit
    for name in git_files.hidden_edits(repo):
        _put_by(task, task.worktree / name)
    for entry in git_files.unversioned_entries(repo):
        for path in list(_irreplaceable(task, task.worktree / entry)):
            if os.path.lexists(path):
                _put_by(task, path)
    for mark in list(nested.find(task.worktree)):  # in a tracked folder, git lists none
        if mark.name != "HEAD" and mark.is_dir():
            _put_by(task, mark)


def remove(task: Folder, *, puts_by: bool = True) -> Path | None:
    """Remove the worktree, whose tracked files are committed. Returns where any files were put by."""
    project = task.project
    remove_clean_checkout(task)
    if task.worktree.exists():
        if puts_by:
            _put_by_all(task, open_repo(task, task.worktree))
        folders.delete(_doomed(task))
        task.worktree.rename(_doomed(task))
    link.remove(task)
    worktrees.forget(project.common_dir, task.worktree)
    trees.unpin_trees(Repo(project.top), task.name)
    for kind in (Prepared, LeftOut, TreeResults):
        task.records.delete(kind)
    for folder in (task.readonly_dir, scratch_for(task.worktree), _doomed(task)):
        folders.delete(folder)
    return kept_folder(task) if kept_folder(task).exists() else None


def remove_with_branch(task: Folder) -> Path | None:
    """Only for a task that is merged."""
    kept = remove(task)
    history.delete_branch(Repo(task.project.top), task.branch)
    return kept


def archive(task: Folder) -> None:
    """Keep the folder and the commits of a task whose base has only its code."""
    history.keep_branch(Repo(task.project.top), task.branch, peek.ARCHIVE + task.name)
    if (folder := task.worktree / task.plan_dir).is_dir():
        draft = task.private / "archiving"
        folders.delete(draft)
        shutil.copytree(folder, draft, symlinks=True)
        folders.delete(task.archive)
        task.archive.parent.mkdir(exist_ok=True)
        draft.rename(task.archive)


def unarchive(task: Folder) -> None:
    """Give the task its branch again. Its worktree is then made like any that was lost."""
    history.restore_branch(Repo(task.project.top), task.branch, peek.ARCHIVE + task.name)


def take_back(task: Folder) -> None:
    """Undo the creation of a task that has never held anyone's work."""
    remove(task, puts_by=False)
    history.delete_branch(Repo(task.project.top), task.branch)
