"""Finding every task: in its worktree, in the checkout's plans folder, or only on its branch."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.tasks import kept_settings, state_file, transitions
from vibe_racer.tasks.names import FOLDER
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.records import HeldState, Spent
from vibe_racer.tasks.state import State
from vibe_racer.tasks.state_cache import StateCache, parse_file
from vibe_racer.tasks.state_file import FILE
from vibe_racer.tasks.task import Broken, Folder, Place, Task

Reader = Callable[[Path], State]


def _entries(folder: Path) -> set[str]:
    """The real folders that are named like tasks."""
    if not folder.is_dir():
        return set()
    with os.scandir(folder) as entries:
        return {e.name for e in entries if FOLDER.fullmatch(e.name) and e.is_dir(follow_symlinks=False)}


def read_state(folder: Folder, read: Reader = parse_file) -> State:
    """From the task's worktree."""
    if held := folder.records.load(HeldState):
        return state_file.from_fields(held.fields)
    path = folder.worktree / folder.plan_dir / FILE
    try:
        return read(path)
    except Problem as problem:
        raise Problem(
            f"{problem} Fix it, or restore it: git -C {path.parent} checkout HEAD -- {FILE}"
        ) from None


def in_worktree(folder: Folder) -> Task:
    """The task as its worktree has it now, for whoever holds its lock."""
    task = Task(folder.project, folder.name, read_state(folder))
    spent = folder.records.load(Spent)
    if spent and sum(lap.usd for lap in spent.by_lap.values()) > task.state.cost_usd:
        task.apply(transitions.with_spend, spent.by_lap)
    return task


def _newest_copy(
    folder: Folder, is_live: bool, in_checkout: bool, blob: bytes | None, read: Reader
) -> tuple[Place, State]:
    copies: list[tuple[Place, State]] = []
    if is_live:
        copies.append(("worktree", read_state(folder, read)))
    elif in_checkout:
        copies.append(("checkout", read(folder.link / FILE)))
    if blob is not None:
        source = f"{folder.branch}:{folder.plan_dir}/{FILE}"
        copies.append(("branch", state_file.parse(blob.decode(errors="replace"), source)))
    if len(copies) == 1:
        return copies[0]
    return max(copies, key=lambda copy: state_file.last_saved(copy[1]))


def _is_a_neighbours(project: Project, worktree: Path | None) -> bool:
    """Whether it belongs to another project of the same monorepo."""
    if (
        not worktree
        or worktree.parent == project.worktrees
        or worktree.parent.parent != project.worktrees.parent
    ):
        return False
    return worktree.parent.name.startswith(project.repository_id)


def _without_state(folder: Folder) -> Broken:
    if message := kept_settings.loss(folder):  # they said where the task's folder is
        return Broken(folder.project, folder.name, message)
    cause = f"The branch {folder.branch} holds no {folder.plan_dir}/{FILE}."
    return Broken(folder.project, folder.name, cause, is_orphan=True)


def all_tasks(project: Project, number: int | None = None, skip: Collection[str] = ()) -> list[Task | Broken]:
    branches = {
        name: at
        for name, at in peek.task_branches(project.top).items()
        if FOLDER.fullmatch(name) and not _is_a_neighbours(project, at)
    }
    ours = project.worktrees.parent
    in_checkout = _entries(project.plans)
    archived = _entries(project.archive) - branches.keys()
    everywhere = {*branches, *in_checkout, *archived}
    names = sorted(name for name in everywhere if number in (None, int(name[:4])) and name not in skip)
    folders = [Folder(project, name) for name in names]
    live = {f.name for f in folders if f.name in branches and (f.worktree / f.plan_dir).is_dir()}
    unread = [f for f in folders if f.name in branches and f.name not in live]
    blobs = peek.read_blobs(project.top, [f"refs/heads/{f.branch}:{f.plan_dir}/{FILE}" for f in unread])
    on_branch = {folder.name: blob for folder, blob in zip(unread, blobs, strict=True)}
    found: list[Task | Broken] = []
    cache = StateCache(project.private) if number is None else None
    read = cache.read if cache else parse_file
    for folder in folders:
        name = folder.name
        at = branches.get(folder.name)
        if name in branches and name not in live and name not in in_checkout and on_branch[name] is None:
            found.append(_without_state(folder))
            continue
        try:
            if name in archived:
                found.append(Task(project, name, read(folder.archive / FILE), "archive"))
                continue
            held_in = at if at and at.parent.parent != ours and at.exists() else None
            place, state = _newest_copy(folder, name in live, name in in_checkout, on_branch.get(name), read)
            found.append(Task(project, name, state, place, held_in))
        except Problem as problem:
            found.append(Broken(project, name, str(problem)))
    if cache:
        cache.save()
    return found


def one_task(project: Project, number: int) -> Task:
    found = all_tasks(project, number)
    if not found:
        raise Problem(f"There is no task {number}. `vibe-racer pitwall --all` lists them.")
    usable = [task for task in found if isinstance(task, Task)]
    if len(active := [task for task in usable if not task.is_over] or usable) > 1:
        raise Problem(
            f"Two tasks have the number {number}: {active[0].name} and {active[1].name}. Renumber one."
        )
    if not active:
        assert isinstance(found[0], Broken)
        raise Problem(found[0].cause)
    return active[0]


def by_name(project: Project, name: str) -> Task:
    for task in all_tasks(project, int(name[:4])) if FOLDER.fullmatch(name) else []:
        if task.name == name:
            if isinstance(task, Broken):
                raise Problem(task.cause)
            return task
    raise Problem(f"{project.root} has no task folder '{name}'. Give a name such as 0001_add-search.")


def next_number(project: Project, base: str) -> int:
    """Past every number in use: on a branch here or on a remote, in the checkout, or merged into the base."""
    names = peek.task_names_in_use(project.top, base, project.plans_in_repo)
    number = max(
        (
            int(name[:4])
            for name in (*names, *_entries(project.plans), *_entries(project.archive))
            if FOLDER.fullmatch(name)
        ),
        default=0,
    )
    if number == 9999:
        raise Problem("Task numbers end at 9999. Move old task folders and branches away.")
    return number + 1
