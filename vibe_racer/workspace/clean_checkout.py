"""A disposable checkout of exactly one tree, with its own set-up. Checks, the proof and reviews run in it."""

import shutil
from dataclasses import dataclass

from vibe_racer.evidence import setup as setup_rules
from vibe_racer.git import files as git_files
from vibe_racer.git import peek, trees, worktrees
from vibe_racer.git.repo import GitError, LinkedRepo, Repo
from vibe_racer.workspace import folders, installed, removal
from vibe_racer.workspace.base import Workspace, open_repo
from vibe_racer.workspace.setup import Installer, SetupFailed
from vibe_racer.workspace.worktree import Worktree


@dataclass(frozen=True)
class _SetUp:
    tree: str
    """What set-up last ran on."""
    installed: dict[str, str]
    """Each file that it made, with a stamp that changes when the file does."""
    patch: bytes
    """What it changed in tracked files."""


class CleanCheckout(Workspace):
    """It is kept warm within one drive. Each use begins by taking out what the last one left."""

    def __init__(self, worktree: Worktree, installer: Installer) -> None:
        super().__init__(worktree.task, worktree.task.clean_checkout, worktree.tag)
        self._worktree = worktree
        self._task = worktree.task
        self._installer = installer
        self._repo: LinkedRepo | None = None
        self._set_up: _SetUp | None = None
        self._had_a_session = False

    @property
    def repo(self) -> LinkedRepo:
        assert self._repo is not None
        return self._repo

    @property
    def trusted_commit(self) -> str:
        return self._worktree.trusted_commit

    def move_to(self, tree: str, *, dependencies_of: str | None = None) -> None:
        """Afterwards it holds `tree` and what set-up makes of it, and nothing else.

        With `dependencies_of`, the installed packages are that tree's, whatever the manifests of `tree` say.
        """
        if not self._reuse_for(tree):
            self._build_for(tree)
        self._had_a_session = False
        if dependencies_of and self._lacks_dependencies_of(dependencies_of):
            self._check_out(dependencies_of)
            self._set_up_again(dependencies_of, keeps_dependencies=False)
            self._check_out(tree)
        self._set_up_again(tree, keeps_dependencies=dependencies_of is not None)
        self.cwd.mkdir(parents=True, exist_ok=True)

    def lend(self, tree: str) -> CleanCheckout:
        """For sessions. It has a copy of the task's folder, which sessions read and QA writes."""
        self.move_to(tree)
        self._had_a_session = True
        folders.delete(self.plan_folder)
        if self.plan_folder.parent.resolve().is_relative_to(self.path):
            shutil.copytree(self._task.folder, self.plan_folder, symlinks=True)
        return self

    def stage(self, commit: str, tree: str) -> LinkedRepo:
        """As just before `tree` is committed on `commit`. Its files are there only after `move_to`."""
        if self._repo is None:
            self._add_empty()
        git_files.stage_tree(self.repo, commit, tree)
        return self.repo

    def _add_empty(self) -> None:
        self.remove()
        worktrees.add_detached(Repo(self._task.project.top), self.path, self.trusted_commit)
        self._repo = open_repo(self._task, self.path)

    def remove(self) -> None:
        self._repo = None
        self._set_up = None
        removal.remove_clean_checkout(self._task)

    def _check_out(self, tree: str) -> None:
        commit = trees.as_commit(self._worktree.repo, tree, [self._task.branch], "The work to be checked")
        git_files.reset_to(self.repo, commit)
        worktrees.update_submodules(self.repo)

    def _reuse_for(self, tree: str) -> bool:
        """Whether the checkout could be moved to `tree` with its set-up unharmed."""
        if self._set_up is None or not self.path.is_dir():
            return False
        try:
            worktrees.point(self.path, self.repo.git_dir)
            self._check_out(tree)
        except GitError, OSError:  # whatever a command did to it, it can be built again
            return False
        return installed.restore(self.repo, self._set_up.installed, keep_caches=not self._had_a_session)

    def _build_for(self, tree: str) -> None:
        """Set-up runs unconfined, and so on the trusted commit. Only then does the task's code arrive."""
        self._add_empty()
        lines = self._task.project.settings.commands.setup
        first = self._worktree.code_of(self.trusted_commit) if lines else tree
        self._check_out(first)
        self.cwd.mkdir(parents=True, exist_ok=True)
        self._installer.copy_files(self)
        self._installer.run(self, lines, is_trusted=True)
        self._note_set_up(first)
        if first != tree:
            self._check_out(tree)

    def _lacks_dependencies_of(self, tree: str) -> bool:
        """As when the checkout has just been built, from the trusted commit."""
        assert self._set_up is not None
        if not self._task.project.settings.commands.setup:
            return False
        changed = trees.changed_paths(self.repo, self._set_up.tree, tree)
        return any(map(setup_rules.lists_dependencies, changed))

    def _note_set_up(self, tree: str) -> None:
        if not any(self._installer.recipe):
            self._set_up = _SetUp(tree, {}, b"")
            return
        self._worktree.pin("set-up", tree)
        self._set_up = _SetUp(tree, installed.survey(self.repo), git_files.uncommitted_patch(self.repo))
        git_files.reset_to(self.repo, self.repo.head)

    def _set_up_again(self, tree: str, *, keeps_dependencies: bool) -> None:
        """In the sandbox, if the code has changed in a way that outdates what set-up made."""
        last = self._set_up
        assert last is not None
        all_lines = self._task.project.settings.commands.setup
        if not all_lines:
            return
        changed = trees.changed_paths(self.repo, last.tree, tree)
        if keeps_dependencies:
            changed = [path for path in changed if not setup_rules.lists_dependencies(path)]
        lines = setup_rules.reruns(all_lines, changed) if changed else []
        if lines != all_lines and last.patch and not git_files.apply_patch(self.repo, last.patch):
            lines = all_lines
        if not lines:
            return
        self._set_up = None  # so that a failure leaves nothing to be reused
        top = self._task.project.top
        if setup_rules.starts_afresh(all_lines, changed, peek.reader(top, last.tree), peek.reader(top, tree)):
            installed.restore(self.repo, {}, keep_caches=False)
            self._installer.copy_files(self)
            lines = all_lines
        try:
            self._installer.run(self, lines, is_trusted=False)
        except SetupFailed as failure:
            failure.tree = tree
            raise
        self._note_set_up(tree)
        assert self._set_up is not None
        if self._set_up.patch:
            git_files.apply_patch(self.repo, self._set_up.patch)
