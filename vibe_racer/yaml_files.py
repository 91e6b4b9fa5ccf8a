"""YAML into pydantic models, with errors that name the file and the line."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from vibe_racer import formats
from vibe_racer.errors import Problem

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]


class Strict(BaseModel):
    """A file that people write: an unknown key is a mistake, and a key left empty is not set."""

    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)


class Invalid(ValueError):
    """Raised by a validator that knows where in the file the fault is."""

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location


def suggestion(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word, list(choices), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def parse(model: type[Model], text: str, source: object) -> Model:
    text = text.replace("\u00a0", " ")
    try:
        data = YAML(typ="safe").load(text)
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        lines = text.split("\n")
        if conflicts := [n for n, line in enumerate(lines, 1) if line.startswith("<<<<<<<")]:
            raise Problem(f"{source}:{conflicts[0]}: it holds merge conflict markers.") from None
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        if mark and "\t" in "".join(lines[mark.line : mark.line + 1]):
            cause = "indent with spaces, not tabs"
        raise Problem(f"{source}:{mark.line + 1 if mark else 1}: not valid YAML: {cause}.") from None
    # First of all: a later format may have any keys, and complaints about them would mislead.
    if isinstance(data, dict) and (refusal := formats.refusal(data.get("format") or 1)):
        raise Problem(f"{source}:{line_of(text, ['format'])}: {refusal}")
    try:
        return model.model_validate(_without_nulls({} if data is None else data))
    except ValidationError as error:
        location, message = _explain(model, error)
        raise Problem(f"{source}:{line_of(text, location)}: {message}") from None


def _without_nulls(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_nulls(value) for key, value in data.items() if value is not None}
    return [_without_nulls(item) for item in data] if isinstance(data, list) else data


def _explain(model: type[BaseModel], error: ValidationError) -> tuple[Location, str]:
    # A misspelt key also makes a required one go missing; the spelling is the cause.
    first = min(error.errors(), key=lambda e: (e["type"] != "extra_forbidden", -len(e["loc"])))
    location, cause = first["loc"], first.get("ctx", {}).get("error")
    if isinstance(cause, Invalid):
        return (*location, *cause.location), str(cause)
    name = ".".join(part for part in location if isinstance(part, str) and part.isidentifier())
    if first["type"] == "extra_forbidden":
        return location, f"unknown key '{location[-1]}'.{suggestion(str(location[-1]), _keys(model))}"
    if first["type"] == "missing":
        return location, f"the key '{location[-1]}' is missing."
    if first["type"] == "model_type":
        return location, f"{name or 'the file'} should hold lines of the form `key: value`."
    return location, f"{name}: {cause or first['msg']}."


def _keys(kind: Any) -> list[str]:
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = kind.model_fields.items()
        return [key for name, field in fields for key in (field.alias or name, *_keys(field.annotation))]
    return [key for argument in get_args(kind) for key in _keys(argument)]


def line_of(text: str, location: Location) -> int:
    """The line of the deepest part of `location` that the file has."""
    node, line = YAML().load(text), 0
    for part in location:
        try:
            line = (node.lc.item(part) if hasattr(node, "append") else node.lc.key(part))[0]
            node = node[part]
        except (AttributeError, LookupError, TypeError):
            break
    return line + 1


class _PlainTimestamps(VersionedResolver):
    """Timestamps pass through as the text that they were written in."""

    def add_version_implicit_resolver(self, version: Any, tag: Any, regexp: Any, first: Any) -> None:
        if not tag.endswith("timestamp"):
            super().add_version_implicit_resolver(version, tag, regexp, first)


class Rewriter:
    """Rewrites the keys of a file that changed, and keeps its comments and unknown keys."""

    def __init__(self, text: str) -> None:
        self._yaml = YAML()
        self._yaml.Resolver = _PlainTimestamps
        self._yaml.preserve_quotes = True
        self._yaml.width = 4096
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._data = self._yaml.load(text.replace("\r\n", "\n").replace("\u00a0", " ")) or {}

    def render(self, wanted: Mapping[str, Any], our_keys: Iterable[str]) -> str:
        """The file with these values. Those of `our_keys` that are not wanted are removed."""
        styles = {"title": DoubleQuotedScalarString, "circuit_definition": LiteralScalarString}
        for key in our_keys:
            if key not in wanted:
                self._data.pop(key, None)
            elif key not in self._data or self._data[key] != wanted[key]:
                self._data[key] = styles[key](wanted[key]) if key in styles else wanted[key]
        output = io.StringIO()
        self._yaml.dump(self._data, output)
        return output.getvalue().replace("\n", self._newline)
