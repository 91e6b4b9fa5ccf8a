"""The task's own worktree, which the operator and the sessions that write code or documents share."""

from functools import cached_property

from vibe_racer.git import files as git_files
from vibe_racer.git import history, peek, trees
from vibe_racer.git.collecting import wait_for_gc
from vibe_racer.git.repo import LinkedRepo
from vibe_racer.git.scope import Scope, task_scope
from vibe_racer.tasks import state_file
from vibe_racer.tasks.task import Task
from vibe_racer.workspace.base import Workspace, open_repo


class Worktree(Workspace):
    def __init__(self, task: Task, tag: str) -> None:
        super().__init__(task, task.worktree, tag)
        self.task = task
        self._plans_dir = task.project.plans_in_repo
        self._trusted: dict[str, str] = {}

    @cached_property
    def repo(self) -> LinkedRepo:
        return open_repo(self.task, self.path)

    @property
    def _base_commit(self) -> str:
        assert self.task.state.base.commit
        return self.task.state.base.commit

    @property
    def trusted_commit(self) -> str:
        base = self._base_commit
        if base not in self._trusted:  # it changes when a task that waited starts from a newer base
            self._trusted[base] = self._find_trusted(base)
        return self._trusted[base]

    def _find_trusted(self, base: str) -> str:
        """What the user has merged into the project's base branch is theirs, whoever wrote it."""
        project = self.task.project
        trunk = project.base_branch
        if trunk.startswith(peek.BRANCH_PREFIX):
            trunk = peek.detect_base(project.top)
        if peek.merge_base(project.top, self.task.branch, trunk) == base:
            return base
        trunks = peek.with_upstream(project.top, trunk)
        shared = peek.merge_base(project.top, self.task.branch, *trunks) if trunks else None
        if shared and peek.is_ancestor(project.top, base, shared):
            return shared
        if history.has_task_commits(self.repo, trunks, base):  # as with `new --base` on a task's branch
            return shared or history.empty_commit(self.repo)
        return base

    def code(self) -> str:
        """The tree that a commit would have now, without the tasks' folders."""
        return trees.code_in_worktree(self.repo, self._plans_dir)

    def code_of(self, revision: str) -> str:
        return trees.code_of(self.repo, revision, self._plans_dir)

    def pin(self, name: str, target: str) -> str:
        """Keep a tree or a commit from `git gc`. Returns its ref."""
        return trees.pin(self.repo, self.task.name, name, target)

    def scope(self, tree: str | None = None) -> Scope:
        """The task's changes in `tree`, or else in the worktree, committed or not."""
        branch = self.task.base_branch
        tip = tree or self.code()
        return task_scope(self.repo, self.task.name, self._base_commit, branch, self._plans_dir, tip)

    def committed(self, name: str) -> str:
        """One of the task's documents, as the last commit has it."""
        task = self.task
        (blob,) = peek.read_blobs(task.project.top, [f"{task.branch}:{task.plan_dir}/{name}"])
        return (blob or b"").decode(errors="replace")

    def uncommitted_code(self) -> list[str]:
        paths = (entry[3:] for entry in git_files.status(self.repo))
        return [path for path in paths if not self.task.project.is_in_a_task_folder(path)]

    def stage_code(self) -> list[str]:
        """Stage what lies outside the task's folder, and list it."""
        wait_for_gc(self.repo)
        return git_files.stage_code(self.repo, self._plans_dir, self.task.plan_dir)

    def is_untouched(self) -> bool:
        """Whether no agent can have written anything that a set-up command would run."""
        has_only_documents = all(
            path.suffix == ".md" or path.name == state_file.FILE for path in self.plan_folder.iterdir()
        )
        return has_only_documents and self.code() == self.code_of(self.trusted_commit)
