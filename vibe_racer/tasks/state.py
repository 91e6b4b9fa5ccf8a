"""`state.yml`: the durable record of a task."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from vibe_racer.circuits import catalog
from vibe_racer.circuits.execution import Attempt
from vibe_racer.circuits.schema import OFF_TRACK, Circuit
from vibe_racer.circuits.verdicts import Result
from vibe_racer.errors import Problem
from vibe_racer.yaml_files import Invalid, Rewriter, suggestion

FILE = "state.yml"
PauseKind = Literal["milestone", "checks", "baseline", "setup", "spend", "approval", "verdict"]
_OLD_ERROR_STAGES = {
    **{f"{lap}-review": f"ai_{lap}_review" for lap in ("objective", "product", "design", "plan")},
    "execute": "ready_to_execute",
    "done": "cleanup_ready",
}


def timestamp(moment: datetime | None = None) -> str:
    moment = moment or datetime.now(UTC)
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _as_text(value: Any) -> Any:
    if isinstance(value, datetime):
        return timestamp(value if value.tzinfo else value.replace(tzinfo=UTC))
    return value if isinstance(value, list | dict | None) else str(value)


Text = Annotated[str, BeforeValidator(_as_text)]


class Spend(BaseModel, defer_build=True):
    usd: float = 0
    tokens: int = 0
    sessions: int = 0


class State(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    stage: str
    title: Text
    created: Text | None = None
    updated: Text | None = None
    trivial: bool | None = None
    prev: str | None = None
    next: str | None = None
    error_stage: str | None = None
    error_message: Text | None = None
    paused_stage: str | None = None
    operator_reason: Text | None = None
    operator_milestone: str | None = None
    resumed_at: str | None = None

    circuit: str = "race"
    circuit_reason: Text | None = None
    base_branch: Text | None = None
    base_commit: str | None = None
    after: str | None = None
    """The folder of the task whose merge this one waits for."""
    auto: bool = False
    pause_kind: PauseKind | None = None
    note: Text | None = None
    """From the operator, for the next lap."""
    revising: bool = False
    asked: int | None = None
    """How many questions the operator had seen when this lap began."""
    rounds: dict[str, int] = Field(default_factory=dict)
    attempt: Attempt | None = None
    cleaned: bool = False
    checks: dict[str, bool] | None = None
    tolerated: list[str] = Field(default_factory=list)
    """Checks that failed before the task began, and have not passed since."""
    passes: int = 1
    sent_back_by: str | None = None
    results: dict[str, Result] = Field(default_factory=dict)
    verdict: Text | None = None
    summary: Text | None = None
    """What the last review, or QA, concluded. Until there is one, what the author reported."""
    findings: list[Text] = Field(default_factory=list)
    risks: list[Text] = Field(default_factory=list)
    spend: dict[str, Spend] = Field(default_factory=dict)
    steps: int = 0
    history: list[Text] = Field(default_factory=list)
    circuit_definition: str | None = None

    @model_validator(mode="after")
    def _has_known_stages(self) -> Self:
        try:
            known = self.route.names
        except Problem as problem:
            raise Invalid(str(problem), "circuit") from None
        for key, allowed in (("stage", [*known, *OFF_TRACK]), ("paused_stage", known)):
            if (stage := getattr(self, key)) and stage not in allowed:
                raise Invalid(f"unknown stage '{stage}'.{suggestion(stage, allowed)}", key)
        return self

    @property
    def route(self) -> Circuit:
        return catalog.load(self.circuit, self.circuit_definition)

    @property
    def cost_usd(self) -> float:
        return round(sum(lap.usd for lap in self.spend.values()), 6)

    @property
    def failed_stage(self) -> str | None:
        """None where an old file does not say, as with `review-runner`."""
        stage = _OLD_ERROR_STAGES.get(self.error_stage or "", self.error_stage)
        return next((name for name in (self.error_stage, stage) if name in self.route.names), None)

    def touch(self) -> None:
        self.updated = timestamp()
        order = [*self.route.names, "done"]
        if self.stage in order:
            index = order.index(self.stage)
            self.prev, self.next = [None, *order][index], [*order, None][index + 1]
        else:
            self.prev, self.next = self.error_stage or self.paused_stage, self.paused_stage


class Writer:
    def __init__(self, text: str) -> None:
        self._file = Rewriter(text)

    def render(self, state: State) -> str:
        wanted = state.model_dump(exclude_defaults=True) | {"prev": state.prev, "next": state.next}
        return self._file.render(wanted, State.model_fields)
