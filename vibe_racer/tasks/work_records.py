"""The records by which a running engine and its flow pick up where an earlier one ended."""

from dataclasses import dataclass, field
from typing import Literal

from vibe_racer.agent.request import SessionResult
from vibe_racer.evidence.results import CheckResult, Proof
from vibe_racer.tasks.records import OpenJournal
from vibe_racer.tasks.store import Record

# Sessions.


@dataclass(frozen=True)
class AllowedChanges:
    """What a session may do to the task's folder."""

    documents: list[str] | None = None
    """Those that it may write. None closes the folder altogether."""
    shell: bool = True
    row: str | None = None
    """The row of the playbook whose status it may set."""
    questions: str | None = None
    """The file to which it may add follow-up questions."""
    may_edit: Literal["its_own", "any"] = "any"
    """Whether it may also edit the documents that earlier laps wrote."""
    frozen: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Versions:
    """A document that a session has written. None stands for no file."""

    latest: str | None
    """The file as the session last left it."""
    operators: str | None
    """With the operator's edits, and none of the session's."""
    sessions: str | None
    """With the session's edits, and none of the operator's."""
    merged: str | None
    """With both. Where they changed the same lines, with the operator's."""
    had_clash: bool = False


@dataclass(frozen=True)
class Journal(Record):
    """A session that has begun, and whose work has not been checked."""

    FILE = OpenJournal.FILE
    terms: AllowedChanges
    head: str
    is_confined: bool = True
    """Whether the session was unable to move a ref."""
    state_text: str | None = None
    """`state.yml` as we left it."""
    repositories: dict[str, str] | None = None
    """Those that lay in the worktree, each with a digest of what git would run there."""
    documents: dict[str, Versions] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    """Changes to other rows, made while a command ran that did not name the playbook."""


@dataclass(frozen=True)
class Authored(Record):
    """What the check after a step's sessions found. It counts while `steps` is the state's."""

    FILE = "authored"
    steps: int
    documents: dict[str, str]
    """Those that the last session wrote, without the operator's edits."""
    drafts: dict[str, str]
    """The same for all of the step's sessions, so that the next one cannot overwrite those edits."""
    doubts: list[str]


@dataclass(frozen=True)
class Given(Record):
    """By session: the documents with which it began, in case it is cut short. It counts like `Authored`."""

    FILE = "given"
    steps: int
    documents: dict[str, str]


@dataclass(frozen=True)
class PaidAnswer(Record):
    """By session. It is used again after a crash, while `steps` is the state's."""

    FILE = "answers"
    steps: int
    outcome: SessionResult
    given: dict[str, str] = field(default_factory=dict)
    """The documents as the session was given them."""
    collected: dict[str, str] = field(default_factory=dict)
    """The documents that it wrote in a clean checkout."""
    notes: list[str] = field(default_factory=list)
    """The keys of the operator's notes that it took from the inbox."""


@dataclass(frozen=True)
class SeatConversation(Record):
    """By seat: a thread as format 2 kept it. It is only read."""

    FILE = "seats"
    conversation: str | None
    turns: int


@dataclass(frozen=True)
class LastSession(Record):
    """How the last session on a milestone ended."""

    FILE = "last_session"
    said: str = ""
    failure: str | None = None
    remedies: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class LastError(Record):
    """For the prompt of the retry, while `steps` is the state's."""

    FILE = "last_error"
    message: str | None
    steps: int


@dataclass(frozen=True)
class OperatorLines(Record):
    """By document, the lines that the operator had written when they asked for a revision."""

    FILE = "edits"
    WHOLE = "by_document"
    by_document: dict[str, list[str]]


@dataclass(frozen=True)
class EarlierReport(Record):
    """The QA report that the operator sent back, and their note."""

    FILE = "sent_back"
    note: str
    report: str


@dataclass(frozen=True)
class UsageHold(Record):
    """For all projects, by what it covers: a usage limit, and the process that is waiting it out."""

    FILE = "usage-limit"
    until: float
    pid: int
    words: str = ""
    """The API's own."""


# Checks.


@dataclass(frozen=True)
class TreeResults(Record):
    """By tree and commands."""

    FILE = "results"
    results: list[CheckResult]


@dataclass(frozen=True)
class LastChecks(Record):
    """The results that were last reported."""

    FILE = "checks"
    results: list[CheckResult]
    tolerated: list[CheckResult] = field(default_factory=list)
    """The old failures with which they were compared."""
    besides: list[str] = field(default_factory=list)
    """Where they failed: what the worktree has and a commit would not."""


@dataclass(frozen=True)
class LastGoodChecks(Record):
    """The last results that did not block. An old failure that has passed since is tolerated no more."""

    FILE = "good_checks"
    base_tree: str
    results: list[CheckResult]


@dataclass(frozen=True)
class AcceptedFailures(Record):
    """The project's own record: by command, the failures of the base that the operator has accepted."""

    FILE = "accepted_failures"
    by_command: dict[str, CheckResult]


@dataclass(frozen=True)
class TrialResults(Record):
    """The project's own record: what the last trial found. A task on the same tree starts from it."""

    FILE = "trial"
    key: str
    """A digest of the tree and the commands."""
    results: list[CheckResult]
    causes: dict[str, str]
    """By command, why it failed."""


@dataclass(frozen=True)
class TreeProof(Record):
    FILE = "proof"
    key: str
    """A digest of both trees and the commands."""
    proof: Proof


@dataclass(frozen=True)
class HookPassed(Record):
    """The tree that the pre-commit hook last passed."""

    FILE = "hook"
    tree: str


# Prefect.


@dataclass(frozen=True)
class Leases(Record):
    """The session slots that a run holds, for the next run to give back if it is killed."""

    FILE = "leases"
    held: list[str]


@dataclass(frozen=True)
class Notified(Record):
    """The last notification, so that none is sent twice."""

    FILE = "notified"
    steps: int
    what: str
