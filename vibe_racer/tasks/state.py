"""A task's state, as values that cannot be changed. `transitions.py` makes each state from the last.

In `state.yml` the keys of all groups stand side by side.
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from vibe_racer.circuits import catalog
from vibe_racer.circuits.execution import Attempt
from vibe_racer.circuits.schema import Circuit
from vibe_racer.circuits.verdicts import Result

PauseKind = Literal[
    "milestone", "checks", "baseline", "setup", "spend", "approval", "verdict", "expectations"
]
ALREADY = "already"
LandingKind = Literal["named", "queued"]


class Key(str):
    """A field's key in `state.yml`, where that is not its name."""


@dataclass(frozen=True)
class Identity:
    title: str
    created: str | None = None
    updated: str | None = None
    issue: str | None = None
    """The address of the GitHub issue that the task was made from."""


@dataclass(frozen=True)
class Position:
    """Where the task is. At `need_operator` and at `error`, also where it was and why."""

    stage: str
    paused_stage: str | None = None
    pause_kind: PauseKind | None = None
    pause_reason: Annotated[str | None, Key("operator_reason")] = None
    paused_at: Annotated[str | None, Key("operator_milestone")] = None
    """The playbook's row, or else the step or the limit, that the pause is about."""
    error_stage: str | None = None
    error_message: str | None = None


@dataclass(frozen=True)
class CircuitChoice:
    name: Annotated[str, Key("circuit")] = catalog.RACE
    reason: Annotated[str | None, Key("circuit_reason")] = None
    definition: Annotated[str | None, Key("circuit_definition")] = None
    """The text of a custom circuit, so that editing its file cannot strand the task."""


@dataclass(frozen=True)
class Base:
    branch: Annotated[str | None, Key("base_branch")] = None
    commit: Annotated[str | None, Key("base_commit")] = None
    after: str | None = None
    """The folder of the task whose merge this one waits for."""


@dataclass(frozen=True)
class Wishes:
    """What the operator has asked for."""

    auto: bool = False
    note: str | None = None
    """For the next lap."""
    revising: bool = False


@dataclass(frozen=True)
class Progress:
    """How far the laps have come."""

    trivial: bool | None = None
    asked: int | None = None
    """How many questions the operator had seen when this lap began."""
    rounds: dict[str, int] = field(default_factory=dict)
    """Of follow-up questions, by step."""
    attempt: Attempt | None = None
    resumed_at: str | None = None
    """The row that the operator resumed, which has one session left."""
    cleaned: bool = False
    unread: tuple[str, ...] = ()
    """The documents whose pit stop `--auto` passed, so that no person has approved them."""


@dataclass(frozen=True)
class Evidence:
    """What the pipeline's own runs have shown."""

    checks: dict[str, bool] | None = None
    """Whether each passed when it last ran. None until the baseline has been taken."""
    tolerated: tuple[str, ...] = ()
    """Checks that fail only as they did before the task."""
    proof: tuple[str, ...] = ()
    """In a few lines, for people."""
    expectations: tuple[str, ...] = ()
    """The base's tests that no longer hold, which a person has yet to accept."""
    accepted_expectations: tuple[str, ...] = ()
    proof_requested: bool = False
    """The work has been sent back, once, because its tests proved nothing."""
    flaky: tuple[str, ...] = ()
    """The tests or checks that have failed and then passed on the same code, at any point of the task."""


@dataclass(frozen=True)
class Review:
    passes: int = 1
    sent_back_by: str | None = None
    results: dict[str, Result] = field(default_factory=dict)
    """Of this pass, by step."""
    verdict: str | None = None
    summary: str | None = None
    """What the last review, or QA, concluded. Until there is one, what the author reported."""
    findings: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()
    ruling: Literal["one_more_pass", "as_it_is"] | None = None
    """What the operator answered when the work was not merge-ready, until the gate has acted on it."""
    was_accepted: bool = False
    """The operator took it as it is. That outlasts a merge, but not another pass."""
    judged_tree: str | None = None
    """The code that the verdict is for."""


@dataclass(frozen=True)
class Delivery:
    """The way to the base: what the operator has asked for, and how far that has come."""

    sync: str | None = None
    """What is to be merged in: `base`, or a commit."""
    unchecked_merge: bool = False
    asked_at: Annotated[str | None, Key("landing_asked_at")] = None
    """The task's commit when its landing was asked for."""
    landing: LandingKind | None = None
    """A queued task lands only if it is merge-ready."""
    with_plans: bool = False
    message: Annotated[str | None, Key("landing_message")] = None
    refusal: Annotated[str | None, Key("delivery_refusal")] = None
    """Why the last sync or landing was given up."""
    landed: str | None = None
    """The commit that gave the base the work, or `already` if the base had it from elsewhere."""
    unattended: bool = False
    """The revision under way answers a pull request, and nobody waits to read its QA report."""


@dataclass(frozen=True)
class Undone:
    """A piece of the work that a builder said it left undone."""

    id: str
    by: str
    what: str
    settled: str | None = None
    """The lap that finished it or found it not needed, and how."""
    accepted: bool = False
    """The operator has chosen to go on without it."""


@dataclass(frozen=True)
class Handovers:
    """What the laps so far have passed on."""

    notes: Annotated[dict[str, tuple[str, ...]], Key("handover")] = field(default_factory=dict)
    """By kind, oldest first, each after the name of its lap."""
    undone: tuple[Undone, ...] = ()


@dataclass(frozen=True)
class Change:
    """The whole change, as a maintainer would describe it."""

    subject: str | None = None
    description: str | None = None
    keeps_behaviour: bool = False
    """Its builder calls it a refactor, so no test is expected to fail without it."""


@dataclass(frozen=True)
class LapCost:
    usd: float = 0
    tokens: int = 0
    sessions: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    """Those of the input that were read from the model's cache."""


@dataclass(frozen=True)
class Ledger:
    """What has happened, and what it cost. It only grows, even when the task goes back."""

    spend: dict[str, LapCost] = field(default_factory=dict)
    steps: int = 0
    """How many entries the history has ever had. It also tells one step from the next."""
    history: tuple[str, ...] = ()


@dataclass(frozen=True)
class State:
    identity: Identity
    position: Position
    choice: CircuitChoice = CircuitChoice()
    base: Base = Base()
    wishes: Wishes = Wishes()
    progress: Progress = Progress()
    evidence: Evidence = Evidence()
    review: Review = Review()
    delivery: Delivery = Delivery()
    ledger: Ledger = Ledger()
    handover: Handovers = Handovers()
    change: Change = Change()

    @property
    def stage(self) -> str:
        return self.position.stage

    @property
    def title(self) -> str:
        return self.identity.title

    @property
    def circuit(self) -> Circuit:
        return catalog.load(self.choice.name, self.choice.definition)

    @property
    def cost_usd(self) -> float:
        return round(sum(lap.usd for lap in self.ledger.spend.values()), 6)

    @property
    def stage_on_track(self) -> str:
        """The stage itself, or the one at which the task paused or failed."""
        return self.position.paused_stage or self.position.error_stage or self.stage
