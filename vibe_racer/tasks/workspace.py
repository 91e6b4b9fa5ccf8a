"""A task's worktree: made, adopted, repaired and removed. The caller holds the task's lock."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from vibe_racer import files
from vibe_racer.errors import Halt, Problem
from vibe_racer.git import peek, snapshots, worktrees
from vibe_racer.git.repo import GitError, Repo, literal
from vibe_racer.git.scope import Scope, task_scope
from vibe_racer.guard.sandbox import PLACEHOLDERS
from vibe_racer.tasks import committing, discovery, link
from vibe_racer.tasks.task import Folder, Task

_JUNK = ["__pycache__/", "node_modules/", *snapshots.LITTER]


def repo(task: Folder) -> Repo:
    return Repo(task.worktree, excludes=task.kit / "excludes")


def snapshots_of(task: Folder, tree: Repo) -> snapshots.Snapshots:
    return snapshots.Snapshots(tree, task.private / "snapshot.index", task.plan_dir)


def scope(task: Task, tree: Repo, tip: str) -> Scope:
    state = task.state
    assert state.base_commit and state.base_branch
    return task_scope(tree, task.name, state.base_commit, state.base_branch, task.project.plans_in_repo, tip)


def write_excludes(task: Folder) -> None:
    """The user's own list, with what the sandbox, `copy` and `setup` leave in the worktree."""
    configured = peek.ask(task.project.top, "config", "--type=path", "core.excludesFile")
    own = Path(configured or Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore"))
    left = [
        "/" + "".join(f"\\{c}" if c in "*?[\\ " else c for c in path)
        for path in task.recall("prepared").get("left", [])
    ]
    lines = [*_JUNK, own.read_text(errors="replace") if own.is_file() else "", *left]
    mounts = [f"/{(at / name).as_posix()}" for at in {Path(), task.project.prefix} for name in PLACEHOLDERS]
    for name, patterns in (("excludes", lines), ("excludes-in-sandbox", lines + mounts)):
        files.write_text(task.kit / name, "\n".join(patterns) + "\n", durable=False)


def start_point(task: Folder, base: str) -> str:
    top = task.project.top
    if commit := peek.commit_of(top, base) or peek.commit_of(top, f"origin/{base}"):
        return commit
    if peek.commit_of(top, "HEAD") is None and base == peek.ask(top, "symbolic-ref", "--short", "HEAD"):
        return worktrees.empty_commit(Repo(top))
    raise Problem(f"There is no branch or commit '{base}' to start from. Check `base_branch`, or `--base`.")


def _attach(task: Folder, start: str | None) -> None:
    """Give the folder a working link to the repository, keeping any files that it holds."""
    checkout, path, common = Repo(task.project.top), task.worktree, task.project.common_dir
    if path.exists() and worktrees.record_of(common, path):  # the project was moved
        checkout.run("worktree", "repair", str(path))
        if worktrees.is_sound(path, common):
            return
    if elsewhere := peek.task_branches(task.project.top).get(task.name):  # deleted, or the original of a copy
        worktrees.forget(common, elsewhere)
    worktrees.forget(common, path)
    aside = path.with_name(f".{path.name}.kept")
    if path.exists() and not aside.exists():
        path.rename(aside)
    shutil.rmtree(path, ignore_errors=True)
    worktrees.add(checkout, path, task.branch, start)
    if aside.exists():
        (path / ".git").replace(aside / ".git")
        aside.replace(path)
    else:
        task.forget("prepared")
        task.forget("journal")


def _fork_point(task: Task) -> str | None:
    """Where to start the branch of a task that has none. One committed on a side branch keeps its code."""
    top, state = task.project.top, f"{task.plan_dir}/state.yml"
    if peek.commit_of(top, f"refs/heads/{task.branch}"):
        return None
    base = start_point(task, task.state.base_branch or task.project.base_branch)
    here, there = peek.read_blobs(top, [f"HEAD:{state}", f"{base}:{state}"])
    return peek.commit_of(top, "HEAD") if here and here != there else base


def _adopt(task: Task) -> None:
    """Move a folder that lies in the checkout into the worktree. A tracked one is left where it is."""
    target, draft = task.worktree / task.plan_dir, task.private / "adopting"
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(task.link, draft, symlinks=True)
    shutil.rmtree(target, ignore_errors=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(draft, target)


def ensure(task: Task) -> None:
    """Afterwards the task lives in a complete worktree, and its state is fresh from there."""
    if task.held_in:
        raise Halt(
            f"The branch of task {task.number} is checked out in {task.held_in}. "
            "`vibe-racer drive` says what to do."
        )
    project, checkout = task.project, Repo(task.project.top)
    if not worktrees.is_sound(task.worktree, project.common_dir):
        _attach(task, _fork_point(task))
    tree = repo(task)
    if task.place == "checkout":
        _adopt(task)
    if not worktrees.is_populated(task.worktree):
        worktrees.populate(checkout, tree)
    if not (task.worktree / task.plan_dir).is_dir():
        tree.run("checkout", "HEAD", "--", literal(task.plan_dir))
    is_moving = task.place == "checkout" and not checkout.run("ls-files", "--", literal(task.plan_dir))
    if is_moving:
        shutil.move(task.link, task.private / f"adopted-{os.urandom(4).hex()}")
    task.place, task.state = "worktree", discovery.read_state(task)
    task.cwd.mkdir(parents=True, exist_ok=True)
    link.restore(task)
    write_excludes(task)
    if not task.state.base_commit:
        task.state.base_branch = task.state.base_branch or project.base_branch
        task.state.base_commit = _recorded_base(task, tree)
        task.save()
    if is_moving:
        with suppress(Halt):  # the next lap's commit meets the same obstacle, and reports it
            committing.commit_folder(task, tree, "adoption")


def _recorded_base(task: Task, tree: Repo) -> str:
    """For a task that came without one: before its first commit, or else where it left the base."""
    fork = (
        peek.ask(tree.top, "merge-base", "HEAD", start_point(task, task.state.base_branch or "")) or tree.head
    )
    first = tree.run(
        "rev-list", "--reverse", f"--grep=^vibe-racer: .* for #{task.number}$", fork, "--"
    ).split()
    return (peek.commit_of(tree.top, f"{first[0]}^") if first else None) or fork


def refork(task: Task, base: str) -> None:
    """Move a branch that holds only its plan folder onto a newer base."""
    tree, onto = repo(task), start_point(task, base)
    try:
        tree.run("rebase", "--quiet", "--autostash", "--onto", onto, task.state.base_commit or "", seconds=60)
    except GitError:
        tree.succeeds("rebase", "--abort")
        raise
    task.state.base_commit = onto


def remove(task: Folder) -> None:
    link.remove(task)
    worktrees.remove(task.project.common_dir, task.worktree)
    for folder in (task.kit, task.scratch):
        shutil.rmtree(folder, ignore_errors=True)
    task.forget("prepared")


def discard(task: Folder) -> None:
    """The branch too. Only for a task that is merged, or that never held anything."""
    remove(task)
    Repo(task.project.top).run("branch", "-D", task.branch)
