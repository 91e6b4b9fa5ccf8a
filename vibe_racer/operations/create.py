"""A new task: its number, branch, worktree, first commit and link."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from filelock import FileLock

from vibe_racer import secrets
from vibe_racer.circuits import catalog
from vibe_racer.circuits.steps import OBJECTIVE, START
from vibe_racer.documents import objective
from vibe_racer.errors import Problem
from vibe_racer.git import commits, peek, worktrees
from vibe_racer.git.repo import Repo
from vibe_racer.operations import attach
from vibe_racer.tasks import attachments, discovery, kept_settings, link, state_file
from vibe_racer.tasks.names import slug
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.records import KnownProject
from vibe_racer.tasks.state import Base, CircuitChoice, Identity, Position, State, Wishes
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line, plural
from vibe_racer.workspace import folders, lifecycle
from vibe_racer.workspace.base import open_repo
lazy from vibe_racer.workspace import removal  # it is slow to import, and seldom needed

_SMALL_INDEX_BYTES = 100_000


def circuit_named(project: Project, name: str, reason: str | None = None) -> CircuitChoice:
    """Raises for a circuit that does not exist, or whose file has a fault."""
    definition = None if name == catalog.AUTO else catalog.pin(project.root, name)
    return CircuitChoice(name, reason, definition)


def first_state(
    title: str,
    circuit: CircuitChoice,
    base: str | None = None,
    after: str | None = None,
    *,
    auto: bool = False,
    issue: str | None = None,
) -> State:
    if not (title := one_line(title, 1000)):
        raise Problem("A task needs a title.")
    identity = Identity(title, created=state_file.timestamp(), issue=issue)
    return State(identity, Position(START.name), circuit, Base(base, None, after), Wishes(auto=auto))


def require_no_lost_settings(project: Project) -> None:
    """New settings must not silently take the place of those that an open task ran with."""
    for task in discovery.all_tasks(project):
        is_over = isinstance(task, Task) and task.is_over
        if not is_over and (message := kept_settings.loss(task)):
            raise Problem(message)


def require_no_secret(text: str) -> None:
    for _, kind in secrets.find(text):
        raise Problem(f"The objective holds a secret ({kind}), and would be committed. Take it out.")


def _require_room_for_branches(project: Project) -> None:
    name = peek.BRANCH_PREFIX.rstrip("/")
    if peek.commit_of(project.top, f"refs/heads/{name}"):
        raise Problem(
            f"git cannot make the branches {name}/… while a branch is named {name}. "
            f"Rename it: git branch -m {name} {name}-setup"
        )


def warnings_about(task: Task) -> list[str]:
    """What may surprise the operator about where a new task starts, and what it commits."""
    project = task.project
    base = task.base_branch
    found = []
    if behind := peek.commits_behind(project.top, base):
        found.append(
            f"{base} is {plural(behind, 'commit')} behind its upstream. The task starts without them."
        )
    if peek.is_ignored(project.top, f"{project.plans_in_repo}/"):
        found.append(
            f"git ignores {project.plans_in_repo}/, but the task's folder is committed on its branch."
        )
    return found


def create(
    project: Project, state: State, documents: Mapping[str, str], uploads: Iterable[attach.Upload] = ()
) -> Task:
    """A task in that state. Its base is the project's, unless the state names one."""
    require_no_secret(f"{state.title}\n{documents[OBJECTIVE]}")
    if attached := attach.checked(uploads):
        documents = {**documents, OBJECTIVE: objective.with_attachments(documents[OBJECTIVE], attached)}
    commits.require_identity(project.top)
    _require_room_for_branches(project)
    branch = state.base.branch or project.base_branch
    start = state.base.commit or lifecycle.start_point(project, branch)
    state = replace(state, base=Base(branch, start, state.base.after))
    if not project.records.has(KnownProject):  # the page's PATH must not replace the user's
        project.remember()
    with FileLock(project.private / "numbering.lock"):
        task = Task(project, f"{discovery.next_number(project, start):04d}_{slug(state.title)}", state)
        if task.worktree.exists():
            raise Problem(f"{task.worktree} is left from a task whose branch was deleted. Move it away.")
        worktrees.add(Repo(project.top), task.worktree, task.branch, start)
    folders.delete(task.private)  # the records of an earlier task with this name
    try:
        attachments.keep(task, attached)
        _fill(task, documents)
    except Problem:
        removal.take_back(task)
        raise
    return task


def _fill(task: Task, documents: Mapping[str, str]) -> None:
    """In a large repository the other files are written later, when a lap needs them."""
    repo = open_repo(task, task.worktree)
    index = task.project.common_dir / "index"
    if index.exists() and index.stat().st_size > _SMALL_INDEX_BYTES:
        repo = worktrees.with_draft_index(repo)
    else:
        worktrees.populate(repo)
    for name, text in documents.items():
        task.write(name, text)
    task.save()
    kept_settings.keep(task)
    lifecycle.commit_folder(task, repo, "objective")
    link.restore(task)
