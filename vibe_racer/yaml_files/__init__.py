"""YAML into pydantic models, with errors that name the file and the line.

Every value arrives as the text that was typed, and its field decides whether it is a number.
"""

from contextlib import suppress

from pydantic import BaseModel, ValidationError

from vibe_racer import formats
from vibe_racer.errors import Problem
from vibe_racer.yaml_files import doubts, reading
from vibe_racer.yaml_files.explaining import explain, suggestion
from vibe_racer.yaml_files.models import Invalid, Strict
from vibe_racer.yaml_files.rewriting import Rewriter
from vibe_racer.yaml_files.tree import Fault, Location, Tree, Wrapped

__all__ = ["Invalid", "Location", "Rewriter", "Strict", "Wrapped", "line_of", "parse", "suggestion"]


def parse[Model: BaseModel](
    model: type[Model], text: str, source: object, *, accepted_before: bool = False
) -> Model:
    """Read `text`, or raise a `Problem` that begins with `source` and the line.

    `accepted_before` is for a copy that a task carries, which must go on opening as it first did.
    """
    try:
        tree = reading.read(text)
        _require_known_format(tree)
        # Format 1 saved a no-break space without quotes, so a `#` after one is our doing and not a slip.
        if accepted_before or (not issubclass(model, Strict) and "\u00a0" in text):
            return _validate(model, tree)
        doubts.require_whole_values(tree, model)
        result = _validate(model, tree)
        doubts.require_true_comments(tree, result)
        return result
    except Fault as fault:
        raise Problem(f"{source}:{fault.line}: {fault}") from None


def line_of(text: str, location: Location) -> int:
    """The line of the deepest part of `location` that the file has."""
    return reading.read(text).line_of(location)


def _require_known_format(tree: Tree) -> None:
    """A later format may have any keys, and complaints about them would mislead."""
    entry = tree.root.entries.get("format")
    if entry and (refusal := formats.refusal(entry.value.data() or 1)):
        raise Fault(tree.line_of(["format"]), refusal)


def _validate[Model: BaseModel](model: type[Model], tree: Tree) -> Model:
    if not issubclass(model, Strict):
        # In a file that we wrote, `null` is a value wherever its field can hold one.
        with suppress(ValidationError):
            return model.model_validate(tree.root.data(keep_nulls=True))
    try:
        return model.model_validate(tree.root.data())
    except ValidationError as error:
        raise explain(model, error, tree) from None
