"""What a task's worktree and its clean checkout have in common."""

import os
from abc import ABC, abstractmethod
from pathlib import Path

from vibe_racer.errors import Halt
from vibe_racer.git import worktrees
from vibe_racer.git.repo import LinkedRepo
from vibe_racer.sandbox.site import Site
from vibe_racer.tasks.task import Folder, scratch_for


def open_repo(task: Folder, path: Path) -> LinkedRepo:
    """git for one of the task's checkouts."""
    project = task.project
    git_dir = worktrees.git_dir_of(path, project.common_dir) or worktrees.record_of(project.common_dir, path)
    if git_dir is None:
        raise Halt(f"git no longer knows the worktree {path}. `vibe-racer drive` repairs it.")
    return LinkedRepo(path, git_dir, project.top, task.readonly_dir / "excludes")


class Workspace(ABC):
    """A checkout in which sessions and commands can run."""

    def __init__(self, task: Folder, path: Path, tag: str) -> None:
        self.path = path
        self.cwd = path / task.project.prefix
        self.plan_folder = path / task.plan_dir
        self.tag = tag
        self._owner = task

    @property
    @abstractmethod
    def repo(self) -> LinkedRepo: ...

    @property
    @abstractmethod
    def trusted_commit(self) -> str:
        """The commit that the task builds on, without anything unmerged that an agent wrote."""

    @property
    def scratch(self) -> Path:
        folder = scratch_for(self.path)
        folder.mkdir(exist_ok=True)
        return folder

    def site(self) -> Site:
        task = self._owner
        project = task.project
        listed = (Path(os.path.normpath(self.path / path)) for path in worktrees.submodules(self.repo))
        return Site(
            tree=self.path,
            git_dir=self.repo.git_dir,
            cwd=self.cwd,
            plan_folder=self.plan_folder,
            submodules=tuple(path for path in listed if self.path in path.parents),
            user_checkout=project.top,
            project_root=project.root,
            common_dir=project.common_dir,
            trusted_commit=self.trusted_commit,
            scratch=self.scratch,
            readonly_dir=task.readonly_dir,
            private_dir=task.private,
            search_path=project.search_path,
            settings=project.settings,
            tag=self.tag,
        )
