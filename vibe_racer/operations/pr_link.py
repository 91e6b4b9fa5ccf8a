"""A task together with its pull request, held by one process at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from filelock import FileLock, Timeout

from vibe_racer.errors import Problem
from vibe_racer.git import remotes
from vibe_racer.git.repo import Repo
from vibe_racer.github import origins
from vibe_racer.github.addresses import Repository
from vibe_racer.github.client import Client, Remembered
from vibe_racer.operations.holding import Seams
from vibe_racer.tasks import landings, lock
from vibe_racer.tasks.pull_request import KnownAnswers, PullRequest, Target
from vibe_racer.tasks.task import Task

# Not under vibe-racer/, where a checkout of the pull request would pass for a task.
_BRANCH_PREFIX = "vibe-racer-pr/"
_ABOUT_A_COMMIT = re.compile(r"[0-9a-f]{40}")


@dataclass
class Link:
    task: Task
    record: PullRequest
    seams: Seams
    news: list[str] = field(default_factory=list)
    """What has been done, in sentences for the operator."""

    def __post_init__(self) -> None:
        target = self.record.target
        project = self.task.project
        self.checkout = Repo(project.top)
        self.client = Client(Repository(target.host, target.owner, target.repository), project.search_path)

    @property
    def number(self) -> int:
        assert self.record.number
        return self.record.number

    def save(self, **changes: Any) -> None:
        self.record = replace(self.record, **changes)
        self.task.records.save(self.record)

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Keep GitHub's answers for the next look, which may be another process's."""
        known = KnownAnswers({})
        with suppress(Problem):  # a damaged one only costs requests
            known = self.task.records.load(KnownAnswers) or known
        memory = self.client.memory
        memory.update({path: Remembered(*answer) for path, answer in known.by_path.items()})
        try:
            yield
        finally:
            kept = [path for path in memory if path in self.client.asked or not _ABOUT_A_COMMIT.search(path)]
            current = {path: (memory[path].etag, memory[path].text) for path in kept}
            if current != known.by_path:
                self.task.records.save(KnownAnswers(current))


@contextmanager
def exclusively(task: Task, seconds: float) -> Iterator[None]:
    """The task's own lock is not held while GitHub is asked, so that a slow network blocks no drive."""
    task.private.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(task.private / "pull_request.lock").acquire(timeout=seconds)
    except Timeout:
        raise lock.Busy(f"The pull request of task {task.number} is being seen to elsewhere.") from None
    with held:
        yield


def new_target(task: Task, earlier: Target | None) -> Target:
    """With a branch that nobody has. A colleague's task may have the same number and name."""
    checkout = Repo(task.project.top)
    route = remotes.route(checkout, landings.base_of(task))
    repository = Client(
        origins.repository_of(checkout, route.remote), task.project.search_path
    ).present_name()
    pushed_to = repository
    if route.push_remote != route.remote:
        pushed_to = origins.repository_of(checkout, route.push_remote)
    name = _BRANCH_PREFIX + task.name
    taken = {*remotes.tips(checkout, route.push_remote, f"{name}*"), earlier and earlier.branch}
    names = (name, *(f"{name}-{number}" for number in range(2, len(taken) + 2)))
    return Target(
        host=repository.host,
        owner=repository.owner,
        repository=repository.name,
        base_remote=route.remote,
        base=route.branch,
        remote=route.push_remote,
        branch=next(name for name in names if name not in taken),
        branch_owner=pushed_to.owner,
    )
