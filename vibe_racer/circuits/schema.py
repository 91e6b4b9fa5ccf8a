"""What a circuit file may say."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from vibe_racer.settings import Words
from vibe_racer.yaml_files import Invalid, Strict, suggestion

Kind = Literal[
    "agent", "review", "validate", "approval", "pit_stop", "documents", "milestones", "qa", "cleanup", "pick"
]
Access = Literal["read", "run", "write"]
Phase = Literal["planning", "architecting", "executing", "reviewing", "fixing", "verifying"]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,49}$")]

OBJECTIVE = "00_objective.md"
CUSTOM_KINDS = ("agent", "review", "validate", "approval")
OFF_TRACK = ("done", "dropped", "error", "need_operator")
LIVE_INPUTS = ("diff", "validation")
"""Inputs that the pipeline works out, where the others are the outputs of steps."""
_RESERVED = (*OFF_TRACK, *LIVE_INPUTS, "operator", "run-brief", "00_objective")


class Step(Strict):
    name: Name
    kind: Kind = "agent"
    title: str = ""
    seat: Name | None = None
    lap: Name | None = None
    prompt: Name | None = None
    instructions: str = ""
    access: Access | None = None
    inputs: Words | None = None
    outputs: Words = Field(default_factory=list)
    needs: Words | None = None
    on_changes: Name | None = None
    only_when_sent_back: bool = False
    skip_on_prose: bool = False
    may_ask_approval: bool = False
    retries: int = Field(0, ge=0, le=5)
    continue_on_error: bool = False
    phase: Phase | None = None
    # For the kinds that only built-in circuits use:
    file: str = ""
    marker: str = ""
    expects: Literal["objective", "answers", "sign_off", "review", "checklist"] | None = None
    shortcut: Name | None = None

    @property
    def label(self) -> str:
        return self.title or self.name.replace("_", " ")

    @property
    def rights(self) -> Access:
        return self.access or ("run" if self.kind == "review" else "read")

    @property
    def files(self) -> list[str]:
        """What this step leaves in the task folder."""
        if self.kind in ("agent", "review"):
            return [f"{(self.outputs or [self.name])[0]}.md"]
        return self.outputs


class Circuit(Strict):
    description: str = ""
    seats: dict[Name, str] = Field(default_factory=dict)
    max_passes: int | None = Field(None, ge=1, le=20)
    steps: list[Step] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        for index, step in enumerate(self.steps):
            for key, fault in self._faults(index, step):
                raise Invalid(f"step '{step.name}': {fault}", "steps", index, key)
        for wave in self.waves:
            for step in wave if len(wave) > 1 else []:
                if step.kind not in ("agent", "review") or step.rights == "write":
                    message = (
                        f"step '{step.name}' runs beside another step, so it must be a read-only session."
                    )
                    raise Invalid(message, "steps", self.steps.index(step), "needs")
        return self

    def _faults(self, index: int, step: Step) -> Iterator[tuple[str, str]]:
        names = [other.name for other in self.steps]
        if step.name in (*names[:index], *_RESERVED):
            yield "name", "this name is taken."
        for key, targets in (("needs", step.needs or []), ("on_changes", filter(None, [step.on_changes]))):
            for target in targets:
                if target not in names:
                    yield key, f"there is no step '{target}'.{suggestion(target, names)}"
                elif target not in names[:index]:
                    yield key, f"{key} must name an earlier step; '{target}' makes a cycle with no bound."
        if step.on_changes and self.max_passes is None:
            yield "on_changes", "this cycle is unbounded. Add `max_passes: 3` at the top of the file."
        if step.on_changes and step.kind not in ("review", "validate"):
            yield "on_changes", "only a review or a validate step can send work back."
        if step.kind == "validate" and (step.continue_on_error or step.skip_on_prose):
            yield "kind", "the project's checks cannot be skipped, and their failure cannot be tolerated."
        if step.kind == "review" and step.access == "write":
            yield "access", "a review cannot change the work."
        if step.kind not in ("agent", "review"):
            return
        if not (step.instructions.strip() or step.prompt):
            yield "name", "it needs `instructions`."
        if len(step.outputs) > 1 or not all(re.fullmatch(r"\w[\w-]{0,49}", name) for name in step.outputs):
            yield (
                "outputs",
                "a step has one output, its final message. Name it with letters, digits and hyphens.",
            )
        if set(step.outputs) & set(_RESERVED):
            yield "outputs", "this name is taken."
        known = [*LIVE_INPUTS, *names, *(name for other in self.steps for name in other.outputs)]
        for name in set(step.inputs or []) - set(known):
            yield "inputs", f"no step produces '{name}'.{suggestion(name, known)}"

    @cached_property
    def track(self) -> list[Step]:
        """The steps, after the objective's pit stop with which every circuit begins."""
        start = Step(
            name="need_objective",
            kind="pit_stop",
            file=OBJECTIVE,
            marker="Objective Review",
            expects="objective",
        )
        return [start, *self.steps]

    @cached_property
    def names(self) -> list[str]:
        return [step.name for step in self.track]

    @cached_property
    def waves(self) -> list[list[Step]]:
        """The track in groups that run at once. A step without `needs` waits for all before it."""
        waves: list[list[Step]] = []
        for step in self.track:
            beside = waves[-1] if len(waves) > 1 and step.needs is not None else []
            if beside and not {other.name for other in beside} & set(step.needs or []):
                beside.append(step)
            else:
                waves.append([step])
        return waves

    def step(self, name: str) -> Step:
        return self.track[self.names.index(name)]

    def wave(self, name: str) -> list[Step]:
        return next(wave for wave in self.waves if any(step.name == name for step in wave))

    def before(self, name: str) -> str | None:
        index = len(self.names) if name == "done" else self.names.index(name)
        return self.names[index - 1] if index else None

    def after(self, name: str) -> str:
        later = self.track[self.names.index(self.wave(name)[-1].name) + 1 :]
        return next((step.name for step in later if not step.only_when_sent_back), "done")

    def sources(self, step: Step) -> list[Step]:
        """The steps whose output `step` reads: all earlier ones, unless it names some."""
        if step.inputs is None:
            return self.track[: self.names.index(self.wave(step.name)[0].name)]
        return [other for other in self.track if {other.name, *other.outputs} & set(step.inputs)]
