"""A new task: its number, branch, worktree, first commit and link."""

import fcntl
from collections.abc import Mapping
from typing import Any

from vibe_racer import secrets
from vibe_racer.circuits import catalog
from vibe_racer.circuits.schema import OBJECTIVE
from vibe_racer.errors import Problem
from vibe_racer.git import commits, worktrees
from vibe_racer.git.repo import Repo
from vibe_racer.tasks import committing, discovery, link, workspace
from vibe_racer.tasks.names import slug
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.state import State, timestamp
from vibe_racer.tasks.task import Folder, Task
from vibe_racer.text import one_line

_SMALL_INDEX_BYTES = 100_000


def create(
    project: Project,
    title: str,
    documents: Mapping[str, str],
    circuit: str = "race",
    base: str | None = None,
    start: str | None = None,
    **fields: Any,
) -> Task:
    if not (title := one_line(title, 1000)):
        raise Problem("A task needs a title.")
    for _, kind in secrets.find("\n".join([title, documents[OBJECTIVE]])):
        raise Problem(f"The objective holds a secret ({kind}), and would be committed. Take it out.")
    fields.setdefault("stage", "need_objective")
    if "circuit_definition" not in fields and circuit != catalog.AUTO:
        fields["circuit_definition"] = catalog.pin(project.root, circuit)
    commits.require_identity(project.top)
    base = base or project.base_branch
    start = start or workspace.start_point(Folder(project, ""), base)
    project.remember()
    with (project.private / "numbering.lock").open("w") as numbering:
        fcntl.flock(numbering, fcntl.LOCK_EX)
        name = f"{discovery.next_number(project, start):04d}_{slug(title)}"
        state = State(
            title=title, created=timestamp(), circuit=circuit, base_branch=base, base_commit=start, **fields
        )
        task = Task(project, name, state)
        if task.worktree.exists():
            raise Problem(f"{task.worktree} is left from a task whose branch was deleted. Move it away.")
        tree = worktrees.add(Repo(project.top), task.worktree, task.branch, start)
    task.forget_all()
    try:
        _fill(task, tree, documents)
    except Problem:
        workspace.discard(task)
        raise
    return task


def _fill(task: Task, tree: Repo, documents: Mapping[str, str]) -> None:
    """In a large repository the other files are written later, when a lap needs them."""
    index = task.project.common_dir / "index"
    if index.exists() and index.stat().st_size > _SMALL_INDEX_BYTES:
        tree = Repo(tree.top, tree.git_dir / "index.draft")
        tree.run("read-tree", "HEAD")
    else:
        worktrees.populate(Repo(task.project.top), tree)
    for name, text in documents.items():
        task.write(name, text)
    task.save()
    committing.commit_folder(task, tree, "objective")
    link.restore(task)
