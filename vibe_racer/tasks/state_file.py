"""`state.yml`: the groups of the state, as one flat mapping."""

import dataclasses
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self, cast

from pydantic import BaseModel, Field, create_model, model_validator

from vibe_racer import formats, yaml_files
from vibe_racer.circuits.soundness import OFF_TRACK
from vibe_racer.circuits.steps import GATE
from vibe_racer.errors import Problem
from vibe_racer.tasks import old_files
from vibe_racer.tasks.state import Key, State
from vibe_racer.yaml_files import Invalid, suggestion

FILE = "state.yml"


def last_saved(state: State) -> datetime:
    """A time with no zone is taken as UTC, and one that cannot be read as long ago."""
    try:
        moment = datetime.fromisoformat(state.identity.updated or "")
    except ValueError:
        moment = datetime.min
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclasses.dataclass(frozen=True)
class _Entry:
    """One key of the file, and the field of the state that it holds."""

    key: str
    group: dataclasses.Field[Any]
    field: dataclasses.Field[Any]


def _entries() -> Iterator[_Entry]:
    for group in dataclasses.fields(State):
        for field in dataclasses.fields(cast(Any, group.type)):
            keys = [mark for mark in getattr(field.type, "__metadata__", []) if isinstance(mark, Key)]
            yield _Entry(str(keys[0]) if keys else field.name, group, field)


_ENTRIES = {entry.key: entry for entry in _entries()}


def _require_known_stages(state: State) -> None:
    try:
        known = state.circuit.names
    except Problem as problem:
        raise Invalid(str(problem), "circuit") from None
    for key, stage, allowed in (
        ("stage", state.stage, [*known, *OFF_TRACK]),
        ("paused_stage", state.position.paused_stage, known),
    ):
        if stage is not None and stage not in allowed:
            raise Invalid(f"unknown stage '{stage}'.{suggestion(stage, allowed)}", key)


class _Flat(BaseModel, defer_build=True):
    """The base of the file's model. Keys that we do not know are passed over."""

    @model_validator(mode="after")
    def _has_known_stages(self) -> Self:
        _require_known_stages(self.state)
        return self

    @cached_property
    def state(self) -> State:
        by_group: dict[dataclasses.Field[Any], dict[str, Any]] = {}
        for key in self.model_fields_set:
            entry = _ENTRIES[key]
            by_group.setdefault(entry.group, {})[entry.field.name] = getattr(self, key)
        return State(**{group.name: cast(Any, group.type)(**values) for group, values in by_group.items()})


def _default_of(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return Field(default_factory=field.default_factory)
    return Field() if field.default is dataclasses.MISSING else field.default


_FIELDS: dict[str, Any] = {
    key: (entry.field.type, _default_of(entry.field)) for key, entry in _ENTRIES.items()
}
StateFile = create_model("StateFile", __base__=_Flat, **_FIELDS)


def parse(text: str, source: object) -> State:
    return old_files.upgraded(yaml_files.parse(StateFile, text, source).state)


def from_fields(fields: Mapping[str, Any]) -> State:
    return old_files.upgraded(StateFile.model_validate(fields).state)


def as_fields(state: State) -> dict[str, Any]:
    """Without what is at its default."""
    values = {key: getattr(getattr(state, e.group.name), e.field.name) for key, e in _ENTRIES.items()}
    return StateFile.model_construct(**values).model_dump(mode="json", exclude_defaults=True)


def _neighbours(state: State) -> dict[str, str | None]:
    """`prev` and `next`, which only people read."""
    position = state.position
    order = [*state.circuit.names, "done"]
    if state.stage not in order:
        return {"prev": position.error_stage or position.paused_stage, "next": position.paused_stage}
    order = [name for name in order if name != GATE.name or name == state.stage]
    index = order.index(state.stage)
    return {"prev": [None, *order][index], "next": [*order, None][index + 1]}


def render(file: yaml_files.Rewriter, state: State) -> str:
    """The file's text for this state, with its comments and unknown keys kept."""
    order = dict.fromkeys(["stage", "title", "created", "updated", "prev", "next", "format", *_ENTRIES])
    return file.render(as_fields(state) | _neighbours(state) | {"format": formats.CURRENT}, order)
