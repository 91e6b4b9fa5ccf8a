"""The kinds of step that a circuit can have: one type for each, with the keys that it takes."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from vibe_racer.settings import Words
from vibe_racer.yaml_files import Strict

Access = Literal["read", "run", "write"]
Phase = Literal["planning", "architecting", "executing", "reviewing", "fixing", "verifying"]
Expects = Literal["objective", "answers", "sign_off", "review", "checklist"]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,49}$")]

OBJECTIVE = "00_objective.md"
PLAN = "03_plan.md"
PLAYBOOK = "04_execute.md"
OPERATOR = "operator.md"
BRIEF = "run-brief.md"


class Step(Strict):
    """What every kind has."""

    name: Name
    kind: str = "agent"
    title: str = ""
    needs: Words | None = None
    only_when_sent_back: bool = False
    phase: Phase | None = None

    @property
    def label(self) -> str:
        return self.title or self.name.replace("_", " ")

    @property
    def files(self) -> list[str]:
        """What this step's sessions leave in the task's folder."""
        return []

    @property
    def documents(self) -> list[str]:
        """What later steps can read of it."""
        return self.files

    @property
    def changes_code(self) -> bool:
        return False


class SessionStep(Step):
    """A step that asks the model."""

    seat: Name | None = None
    lap: Name | None = None
    inputs: Words | None = None
    instructions: str = ""

    @property
    def lap_name(self) -> str:
        """The name by which settings choose its model, its turn limit and its skills."""
        return self.lap or self.name


class SeatStep(SessionStep):
    """One session, whose final message is its document. Its seat keeps the conversation."""

    prompt: Name | None = None
    access: Access = "read"
    outputs: Words = Field(default_factory=list)
    skip_on_prose: bool = False
    may_ask_approval: bool = False
    retries: int = Field(0, ge=0, le=5)
    continue_on_error: bool = False

    @property
    def files(self) -> list[str]:
        return [f"{(self.outputs or [self.name])[0]}.md"]

    @property
    def changes_code(self) -> bool:
        return self.access == "write"


class AgentStep(SeatStep):
    """Plans, or writes code."""


class ReviewStep(SeatStep):
    """Approves, or requests changes."""

    access: Access = "run"
    on_changes: Name | None = None


class ValidateStep(Step):
    """Runs the project's checks."""

    on_changes: Name | None = None


class ApprovalStep(Step):
    """Pauses until the operator approves."""

    instructions: str = ""
    inputs: Words | None = None


class PitStop(Step):
    """Waits for a tick at the end of a document."""

    file: str
    marker: str = "the next step"
    expects: Expects | None = None

    @property
    def documents(self) -> list[str]:
        return [self.file]


class WritingStep(SessionStep):
    """A session that writes files in the task's folder."""

    outputs: Words = Field(min_length=1)

    @property
    def files(self) -> list[str]:
        return self.outputs


class DocumentsStep(WritingStep):
    """Writes documents, or asks follow-up questions at the pit stop before it."""

    prompt: Name | None = None
    shortcut: Name | None = None
    """The pit stop to which a trivial task skips."""


class QaStep(WritingStep):
    """Tries the work, and reports on it."""

    outputs: Words = Field(default_factory=lambda: ["05_qa.md"], min_length=1, max_length=1)


class CleanupStep(WritingStep):
    """Tidies the code, then writes the release checklist."""

    outputs: Words = Field(default_factory=lambda: ["06_decision.md"], min_length=1, max_length=1)

    @property
    def changes_code(self) -> bool:
        return True


class MilestonesStep(SessionStep):
    """Builds each row of the playbook."""

    @property
    def changes_code(self) -> bool:
        return True


class PickStep(SessionStep):
    """Chooses the circuit on which the task goes on."""


class Gate(Step):
    """The checks and the proof of the final tree. Every circuit ends with it, and no file can name it."""


KINDS: dict[str, type[Step]] = {
    "agent": AgentStep,
    "review": ReviewStep,
    "validate": ValidateStep,
    "approval": ApprovalStep,
    "pit_stop": PitStop,
    "documents": DocumentsStep,
    "milestones": MilestonesStep,
    "qa": QaStep,
    "cleanup": CleanupStep,
    "pick": PickStep,
}

# Every circuit begins with START and ends with GATE. They are not validated, which would slow each command.
START = PitStop.model_construct(
    name="need_objective", kind="pit_stop", file=OBJECTIVE, marker="Objective Review", expects="objective"
)
GATE = Gate.model_construct(name="final checks", kind="gate")
