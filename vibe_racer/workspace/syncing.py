"""Merging into a task's branch. The worktree gets the finished merge or nothing, and never a marker."""

from dataclasses import dataclass, replace

from vibe_racer.errors import Problem
from vibe_racer.git import commits, merging, peek, trees, worktrees
from vibe_racer.git.merging import Merge
from vibe_racer.git.repo import Repo
from vibe_racer.tasks import landings, transitions
from vibe_racer.tasks.task import Task
from vibe_racer.workspace import lifecycle
from vibe_racer.workspace.worktree import Worktree

BASE = "base"
"""As a source: the task's base branch, wherever it stands by then."""


@dataclass(frozen=True)
class Incoming:
    name: str
    ours: str
    theirs: str
    merge: Merge
    dropped: str | None
    """The task's start, if the other side's history no longer has that."""


def commit_of(task: Task, source: str) -> str:
    return lifecycle.start_point(task.project, landings.base_of(task) if source == BASE else source)


def lacks(task: Task, source: str) -> bool:
    return not peek.is_ancestor(task.project.top, commit_of(task, source), task.branch)


def _counted_from(task: Task, theirs: str) -> str | None:
    """Where history misleads: the base has the work under another commit, or has dropped the task's start."""
    top = task.project.top
    landing = landings.last(task)
    is_news = landing and not peek.is_ancestor(top, landing.commit, task.branch)
    if landing and is_news and peek.has_change_of(top, theirs, landing.commit):
        return landing.work
    start = task.state.base.commit or theirs
    holders = [theirs, *peek.with_upstream(top, landings.base_of(task))]
    return None if any(peek.is_ancestor(top, start, tip) for tip in holders) else start


def _with_folders_settled(worktree: Worktree, merge: Merge, ours: str, theirs: str) -> Merge:
    """The task's own folder is the task's, and another task's is the base's."""
    task = worktree.task
    repo = worktree.repo
    clashing = [path for path in merge.conflicts if task.project.is_in_a_task_folder(path)]
    tree = trees.with_paths_from(repo, merge.tree, theirs, clashing)
    own = [path for path in trees.changed_paths(repo, tree, ours) if path.startswith(f"{task.plan_dir}/")]
    tree = trees.with_paths_from(repo, tree, ours, own)
    return replace(merge, tree=tree, conflicts=[path for path in merge.conflicts if path not in clashing])


def incoming(worktree: Worktree, source: str) -> Incoming:
    """What merging would give. Nothing is changed."""
    task = worktree.task
    merging.require_possible()
    ours = worktree.repo.head
    theirs = commit_of(task, source)
    since = _counted_from(task, theirs)
    merge = merging.merge(Repo(task.project.top), ours, theirs, since)
    worktree.pin("merge", merge.tree)
    name = landings.base_of(task) if source == BASE else f"commit {theirs[:12]}"
    dropped = since if since == task.state.base.commit else None
    return Incoming(name, ours, theirs, _with_folders_settled(worktree, merge, ours, theirs), dropped)


def complete(worktree: Worktree, merge: Incoming, tree: str) -> None:
    """Commit the merge with that tree, and bring the worktree to it."""
    repo = worktree.repo
    commits.require_settled(repo, worktree.task.branch)
    message = lifecycle.commit_message(worktree.task, f"merge of {merge.name}")
    commit = commits.make(repo, tree, [merge.ours, merge.theirs], message)
    try:
        merging.fast_forward(repo, commit)
    except Problem as problem:
        raise Problem(f"The worktree could not take the merge, and is as it was. {problem}") from None
    worktrees.update_submodules(repo)


def note_new_start(task: Task) -> None:
    """The task's changes now count from the newest commit of the base that it has."""
    top = task.project.top
    base = landings.base_of(task)
    start = task.state.base.commit or ""
    newest = peek.merge_base(top, task.branch, *peek.with_upstream(top, base))
    if newest and not peek.is_ancestor(top, newest, start):
        task.apply(transitions.based, base, newest, task.state.base.after)
