"""From the names in an address to a project and a task. No name is ever used as a path."""

from pathlib import Path

from vibe_racer.errors import Problem
from vibe_racer.home import home
from vibe_racer.tasks import discovery
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.records import KnownProject
from vibe_racer.tasks.store import Store
from vibe_racer.tasks.task import Task


class NotFound(Problem):
    pass


def all_projects() -> tuple[list[Project], list[str]]:
    """Those that are still where they were last used, and what is wrong with any that cannot be read."""
    found = {}
    problems = []
    for root in sorted(set(projects.all_known()), key=lambda root: (root.name, root)):
        try:
            if root.is_dir():
                project = projects.find(root)
                project.settings  # noqa: B018 - a mistake in them is this project's alone
                found[project.key] = project
        except Problem as problem:
            problems.append(f"{root}: {problem}")
    return list(found.values()), problems


def project(key: str) -> Project:
    for folder in (home() / "projects").glob("*/"):
        if folder.name == key and (known := Store(folder).load(KnownProject)):
            return projects.find(Path(known.root))
    raise NotFound("This machine knows no such project.")


def task(key: str, name: str) -> Task:
    owner = project(key)
    try:
        found = discovery.by_name(owner, name)
    except Problem as problem:
        raise NotFound(str(problem)) from None
    # An agent could put a link to any folder there.
    if found.place == "worktree" and found.folder.resolve() != found.worktree.resolve() / found.plan_dir:
        raise Problem(f"{found.folder} is behind a link. Put the task's folder itself in its place.")
    return found
