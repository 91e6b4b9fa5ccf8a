"""A circuit: its steps, and the order in which a task meets them."""

from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PositiveInt, SerializeAsAny, model_validator

from vibe_racer.circuits import soundness
from vibe_racer.circuits.steps import (
    GATE,
    KINDS,
    START,
    AgentStep,
    ApprovalStep,
    Name,
    ReviewStep,
    SessionStep,
    Step,
    ValidateStep,
)
from vibe_racer.yaml_files import Invalid, Strict, suggestion

_FORMAT_1_KINDS = (AgentStep, ReviewStep, ValidateStep, ApprovalStep)


def _typed_step(fields: Any) -> Step:
    """The step as the type that its `kind` names."""
    if not isinstance(fields, dict):
        raise Invalid("a step should hold lines of the form `key: value`.")
    name = str(fields.get("kind", "agent"))
    if name not in KINDS:
        raise Invalid(f"unknown kind '{name}'. Use one of: {', '.join(KINDS)}.", "kind")
    kind = KINDS[name]
    keys_of_any_kind = {key for other in KINDS.values() for key in other.model_fields}
    for key in fields.keys() - kind.model_fields.keys():
        if key not in keys_of_any_kind:
            raise Invalid(f"unknown key '{key}'.{suggestion(str(key), kind.model_fields)}", key)
        # Format 1 had one set of keys for its four kinds, and passed over those that meant nothing.
        if kind not in _FORMAT_1_KINDS or soundness.is_misleading(kind, key, fields[key]):
            raise Invalid(f"step '{fields.get('name')}': {soundness.misplaced(name, key)}", key)
    return kind.model_validate({key: fields[key] for key in fields if key in kind.model_fields})


class Circuit(Strict):
    format: PositiveInt = 1
    description: str = ""
    seats: dict[Name, str] = Field(default_factory=dict)
    max_passes: int | None = Field(None, ge=1, le=20)
    steps: list[Annotated[SerializeAsAny[Step], BeforeValidator(_typed_step)]] = Field(
        min_length=1, max_length=100
    )

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        for step, key, fault in soundness.faults(self.steps, self.waves, self.max_passes):
            index = next(n for n, other in enumerate(self.steps) if other is step)
            raise Invalid(f"step '{step.name}': {fault}", "steps", index, key)
        return self

    @cached_property
    def track(self) -> list[Step]:
        """The steps, between the objective's pit stop and the gate."""
        return [START, *self.steps, GATE]

    @cached_property
    def names(self) -> list[str]:
        return [step.name for step in self.track]

    @cached_property
    def waves(self) -> list[list[Step]]:
        """The track in groups that run at once. A step without `needs` waits for all before it."""
        waves: list[list[Step]] = []
        for step in self.track:
            beside = {other.name for other in waves[-1]} if len(waves) > 1 else set()
            if beside and step.needs is not None and beside.isdisjoint(step.needs):
                waves[-1].append(step)
            else:
                waves.append([step])
        return waves

    def step(self, name: str) -> Step:
        return self.track[self.names.index(name)]

    def of_kind[Kind: Step](self, kind: type[Kind]) -> list[Kind]:
        return [step for step in self.track if isinstance(step, kind)]

    def wave(self, name: str) -> list[Step]:
        return next(wave for wave in self.waves if any(step.name == name for step in wave))

    def earlier(self, name: str) -> list[Step]:
        """The steps before the wave that holds `name`."""
        return self.track[: self.names.index(self.wave(name)[0].name)]

    def later(self, name: str) -> list[Step]:
        """The steps after the wave that holds `name`."""
        return self.track[self.names.index(self.wave(name)[-1].name) + 1 :]

    def after(self, name: str) -> str:
        """The stage that follows on the way forward. Only the gate leads to `done`."""
        return next((step.name for step in self.later(name) if not step.only_when_sent_back), "done")

    def inputs_of(self, step: SessionStep | ApprovalStep) -> list[str]:
        """The documents that `step` reads: all earlier ones, unless it names steps, outputs or files."""
        if step.inputs is None:
            found = [name for other in self.earlier(step.name) for name in other.documents]
        else:
            named = {*step.inputs, *(f"{name}.md" for name in step.inputs)}
            found = [name for other in self.track for name in other.documents if {other.name, name} & named]
        return list(dict.fromkeys(found))
