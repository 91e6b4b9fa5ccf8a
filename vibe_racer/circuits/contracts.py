"""Structured outputs: a review's verdict, and the handoff contracts that a step opts into by name."""

from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from vibe_racer.circuits.steps import ReviewStep, SeatStep


class Verdict(BaseModel):
    decision: Literal["APPROVED", "CHANGES_REQUESTED"]


class Judgement(BaseModel):
    """What any review passes on."""

    settled: list[str] = Field(
        [], description="Undone work that is finished or not needed: its ID, then how you know"
    )
    learnt: list[str] = Field([], description="What would save a later session effort, if anything")


class Passing(BaseModel):
    """What any other step passes on."""

    handover: str = Field(
        "",
        description="For later sessions: lines such as `Files: <path>: <what matters>` and `Learnt: <fact>`",
    )


class Review(BaseModel):
    summary: str = Field("", description="What you concluded, then how you checked it, in a few sentences")
    findings: list[str] = Field([], description="One per defect: where, what goes wrong, and the fix")
    risks: list[str] = Field([], description="What does not block the merge, but the owner should know")


class Finding(BaseModel):
    id: str = Field(description="F1, F2, ...")
    severity: Literal["blocker", "major", "minor"]
    location: str = Field(description="file:line")
    problem: str
    fix: str


class Findings(BaseModel):
    summary: str
    findings: list[Finding]


class Response(BaseModel):
    id: str = Field(description="The finding's ID")
    action: Literal["fixed", "disputed", "deferred"]
    explanation: str


class FindingResponses(BaseModel):
    responses: list[Response]


class Resolution(BaseModel):
    id: str = Field(description="The finding's ID")
    status: Literal["resolved", "open", "withdrawn"]
    evidence: str


class FindingResolutions(BaseModel):
    resolutions: list[Resolution]


class DecisionSummary(BaseModel):
    summary: str
    findings: list[str] = Field(description="What must still be fixed before a merge")
    risks: list[str]


class PlanHandoff(BaseModel):
    goal: str = Field(description="With what you assumed")
    steps: list[str] = Field(description="The changes, and the tests to add")
    files: list[str]
    acceptance_criteria: list[str]
    risks: list[str]


class ArchitectureHandoff(BaseModel):
    approach: str
    decisions: list[str]
    constraints: list[str]
    risks: list[str]
    needs_human_approval: bool = False


class ExecutionHandoff(BaseModel):
    summary: str
    changed_files: list[str]
    tests: list[str] = Field(description="What you ran, each with its result")
    deviations: list[str]
    risks: list[str]


CONTRACTS: dict[str, type[BaseModel]] = {
    "findings": Findings,
    "finding-responses": FindingResponses,
    "finding-resolutions": FindingResolutions,
    "decision-summary": DecisionSummary,
    "plan-handoff": PlanHandoff,
    "architecture-handoff": ArchitectureHandoff,
    "execution-handoff": ExecutionHandoff,
}


def named_by(step: SeatStep) -> type[BaseModel] | None:
    return next((CONTRACTS[name] for name in step.outputs if name in CONTRACTS), None)


def expected(step: SeatStep) -> type[BaseModel] | None:
    contract = named_by(step)
    if isinstance(step, ReviewStep):
        return create_model("Decision", __base__=(Judgement, Verdict, contract or Review))
    return contract and create_model(contract.__name__, __base__=(Passing, contract))


def as_line(value: Any) -> str:
    text = " · ".join(map(str, value.values())) if isinstance(value, dict) else str(value)
    return text.replace("\n", "\n  ")


def as_markdown(fields: dict[str, Any]) -> str:
    sections = []
    for name, value in fields.items():
        if value and name not in ("handover", "learnt"):
            body = (
                "\n".join(f"- {as_line(item)}" for item in value) if isinstance(value, list) else str(value)
            )
            sections.append(f"## {name.replace('_', ' ').capitalize()}\n\n{body}")
    return "\n\n".join(sections)
