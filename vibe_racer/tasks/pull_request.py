"""What we know of a task's pull request. Reading it needs no network."""

from dataclasses import dataclass
from typing import Literal

from vibe_racer.tasks.store import Record
from vibe_racer.tasks.task import Folder


@dataclass(frozen=True)
class Target:
    """Where the pull request is, and where its commits are pushed."""

    host: str
    owner: str
    repository: str
    base_remote: str
    base: str
    remote: str
    branch: str
    branch_owner: str
    """Another than `owner` for a fork."""


@dataclass(frozen=True)
class Head:
    """The pull request has clean commits of its own, so each has a twin in the task's history."""

    commit: str
    twin: str
    """A commit with the same code, which the task's branch has, or is about to merge."""


@dataclass(frozen=True)
class Thread:
    id: int
    path: str


@dataclass(frozen=True)
class Round:
    """One revision, from when it is decided until it has been answered."""

    number: int
    note: str
    commit: str
    """The pull request's head when the round began."""
    threads: tuple[Thread, ...] = ()
    comments: tuple[str, ...] = ()
    """The addresses of those that are on no line."""
    checks: tuple[str, ...] = ()
    said_before: tuple[str, ...] = ()
    """The builders' account of their work until then, so that the reply can give what is new."""
    places: tuple[int | None, ...] = ()
    """For each comment in the note's order, its thread, or None for the conversation."""
    began: float = 0
    is_started: bool = False
    pushed: str = ""
    """Our commit that answers it."""


@dataclass(frozen=True)
class PullRequest(Record):
    FILE = "pull_request"
    target: Target
    number: int | None = None
    """None until it is open."""
    url: str = ""
    state: Literal["open", "merged", "closed"] = "open"
    waits_for: str = ""
    """A sentence for the operator."""
    needs_operator: bool = False
    title: str = ""
    description: str = ""
    """As we last wrote it. One that a person has edited is left alone."""

    head: Head | None = None
    head_before: Head | None = None
    """What our last push was made on."""
    pushing: Head | None = None
    """Saved before a push, so that after a crash the commit is known for ours."""
    level: str = ""
    """The newest twin that the task has. It is not the head's until others' commits have been merged."""
    verdict: str = ""
    """Of the work that the operator last published. Worse work is not pushed without them."""
    said: tuple[str, ...] = ()
    """The builders' account of their work at the last push, so that the next commit can give what is new."""
    asked_to_merge: str = ""
    is_wanted: bool = False
    """The operator asked for a push, which had to wait for a drive."""

    follow: bool = False
    rounds: int = 0
    round: Round | None = None
    handled: tuple[str, ...] = ()
    """The comments and failed checks that a round has had."""
    changed_at: float = 0
    """When anything last happened. The longer ago, the less often we look."""
    checked_commit: str = ""
    checked_since: float = 0
    """When that commit was first seen as the head, and its checks began."""
    next_look: float | None = 0
    """None once there is nothing more to look for."""
    limited_until: float = 0


@dataclass(frozen=True)
class KnownAnswers(Record):
    """GitHub's last answers, each with its ETag, by path."""

    FILE = "github_answers"
    by_path: dict[str, tuple[str, str]]


def of(task: Folder) -> PullRequest | None:
    """The task's pull request, once it has been opened."""
    record = task.records.load(PullRequest)
    return record if record and record.number else None
