"""A task's worktree: made, adopted and repaired. The caller holds the task's lock."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from vibe_racer import files
from vibe_racer.errors import Halt, Problem
from vibe_racer.git import commits, history, peek, worktrees
from vibe_racer.git import files as git_files
from vibe_racer.git.repo import LinkedRepo, Repo
from vibe_racer.tasks import discovery, link, state_file, transitions
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.records import OpenJournal, Prepared
from vibe_racer.tasks.state_cache import parse_file
from vibe_racer.tasks.task import Folder, Task
from vibe_racer.text import one_line
from vibe_racer.workspace import excludes
from vibe_racer.workspace.base import open_repo

OPERATOR_EDITS = "operator edits"
"""What a commit of the changes that the operator left in the worktree is called."""


def commit_message(task: Folder, what: str) -> str:
    settings = task.project.settings
    subject = settings.commit_subject.format(what=what, number=task.number)
    if what == "complete" and "commit_subject" not in settings.model_fields_set:
        subject = f"vibe-racer: task {task.number} complete"
    return f"{one_line(subject)}\n\n{history.TRAILER}: {task.name}\n"


def commit_folder(task: Folder, repo: LinkedRepo, what: str) -> None:
    """A commit that holds nothing but the task's folder, and so needs no hooks."""
    git_files.stage_folder(repo, task.plan_dir)
    commits.require_no_secrets(repo)
    commits.commit(repo, commit_message(task, what))


def start_point(project: Project, base: str) -> str:
    top = project.top
    if commit := peek.commit_of(top, base) or peek.commit_of(top, f"origin/{base}"):
        return commit
    if peek.commit_of(top, "HEAD") is None and base == peek.current_branch(top):
        return history.empty_commit(Repo(top))
    raise Problem(f"There is no branch or commit '{base}' to start from. Check `base_branch`, or `--base`.")


def _attach(task: Task) -> None:
    """Give the worktree a working tie to the repository, keeping any files that it holds."""
    path = task.worktree
    common_dir = task.project.common_dir
    if (path / ".git").is_dir():  # a repository of its own has taken the place of the pointer
        shutil.move(path / ".git", task.private / f"nested-{os.urandom(4).hex()}.git")
    if path.exists() and (git_dir := worktrees.record_of(common_dir, path)):  # the project was moved
        worktrees.point(path, git_dir)
        if worktrees.git_dir_of(path, common_dir):
            return
    start = _fork_point(task)
    if elsewhere := peek.task_branches(task.project.top).get(task.name):  # deleted, or the original of a copy
        worktrees.forget(common_dir, elsewhere)
    worktrees.forget(common_dir, path)
    # git makes a worktree only in an empty folder, so the files wait beside it.
    aside = path.with_name(f".{path.name}.kept")
    if path.exists() and not aside.exists():
        path.rename(aside)
    shutil.rmtree(path, ignore_errors=True)
    worktrees.add(Repo(task.project.top), path, task.branch, start)
    if aside.exists():
        (path / ".git").replace(aside / ".git")
        aside.replace(path)
    else:
        task.records.delete(Prepared)
        task.records.delete(OpenJournal)


def _fork_point(task: Task) -> str | None:
    """Where to start the branch of a task that has none. One committed on a side branch keeps its code."""
    top = task.project.top
    if peek.commit_of(top, f"refs/heads/{task.branch}"):
        return None
    base = start_point(task.project, task.base_branch)
    state = f"{task.plan_dir}/{state_file.FILE}"
    here, there = peek.read_blobs(top, [f"HEAD:{state}", f"{base}:{state}"])
    return peek.commit_of(top, "HEAD") if here and here != there else base


def _adopt(task: Task) -> None:
    """Copy a folder that lies in the user's checkout into the worktree, whole or not at all."""
    target = task.worktree / task.plan_dir
    draft = task.private / "adopting"
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(task.link, draft, symlinks=True)
    shutil.rmtree(target, ignore_errors=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(draft, target)


def _take_over_edits(task: Task, original: Path) -> None:
    """In a copy of a project, bring along what was typed through the link to the original's task."""
    is_in_step = parse_file(original / state_file.FILE).stage == task.state.stage
    for path in original.glob("*.md") if is_in_step else []:
        files.write_text(task.worktree / task.plan_dir / path.name, files.read_text(path))


def _fork_of(task: Task, repo: LinkedRepo) -> str:
    """For a task with no usable base commit: before its first commit, or else where it left the base."""
    base = start_point(task.project, task.base_branch)
    fork = peek.merge_base(task.project.top, task.branch, base) or repo.head
    first = history.first_commit_of_task(repo, task.number, fork)
    before_first = peek.commit_of(task.project.top, f"{first}^") if first else None
    return before_first or fork


def _record_base(task: Task, repo: LinkedRepo) -> None:
    """A task of the TypeScript vibe-racer has no base commit, and a rebased one has left its own."""
    base = task.state.base
    if base.commit and peek.is_ancestor(task.project.top, base.commit, task.branch):
        return
    task.apply(transitions.based, task.base_branch, _fork_of(task, repo), base.after)
    task.save()


def require_free(task: Task) -> None:
    if task.held_in:
        raise Halt(
            f"The branch of task {task.number} is checked out in {task.held_in}. "
            "`vibe-racer drive` says what to do."
        )


def ensure(found: Task) -> Task:
    """The task, in a complete worktree, with its state fresh from there."""
    require_free(found)
    if found.place == "archive":
        raise Problem(
            f"Task {found.number} has landed, and has been cleaned. Start a new task from its base."
        )
    project = found.project
    if not worktrees.git_dir_of(found.worktree, project.common_dir):
        _attach(found)
    repo = open_repo(found, found.worktree)
    if found.place == "checkout":
        _adopt(found)
    if not worktrees.is_populated(found.worktree):
        worktrees.populate(repo)
    if not (found.worktree / found.plan_dir).is_dir():
        git_files.restore(repo, "HEAD", [found.plan_dir])
    if found.place == "branch" and (original := link.leads_elsewhere(found)):
        _take_over_edits(found, original)
    is_moving = found.place == "checkout" and not peek.is_tracked(project.top, found.plan_dir)
    if is_moving:  # a tracked folder is left where it is
        shutil.move(found.link, found.private / f"adopted-{os.urandom(4).hex()}")
    task = discovery.in_worktree(found)
    (task.worktree / project.prefix).mkdir(parents=True, exist_ok=True)
    link.restore(task)
    excludes.write(task, repo)
    _record_base(task, repo)
    if is_moving:
        with suppress(Halt):  # the next lap's commit meets the same obstacle, and reports it
            commit_folder(task, repo, "adoption")
    return task


def refork(task: Task, repo: LinkedRepo, base: str) -> None:
    """Move a branch that holds only its plan folder onto a newer base."""
    onto = start_point(task.project, base)
    history.rebase(repo, task.state.base.commit or "", onto)
    task.apply(transitions.based, task.state.base.branch, onto, None)
