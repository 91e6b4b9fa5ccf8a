"""What is wrong with a circuit whose every step is well formed: its names, its cycles, its files."""

import re
from collections.abc import Iterator

from pydantic import TypeAdapter, ValidationError

from vibe_racer.circuits.steps import (
    BRIEF,
    OBJECTIVE,
    OPERATOR,
    PLAYBOOK,
    START,
    DocumentsStep,
    MilestonesStep,
    PickStep,
    PitStop,
    ReviewStep,
    SeatStep,
    SessionStep,
    Step,
    ValidateStep,
    WritingStep,
)
from vibe_racer.yaml_files import suggestion

OFF_TRACK = ("done", "dropped", "error", "need_operator")
LIVE_INPUTS = ("diff", "validation")
"""Inputs that the pipeline works out, where the others are the outputs of steps."""
_OUR_FILES = (OBJECTIVE, OPERATOR, BRIEF)
_RESERVED = (*OFF_TRACK, *LIVE_INPUTS, START.name, *(name.removesuffix(".md") for name in _OUR_FILES))
_WAIVERS = ("continue_on_error", "skip_on_prose")

Faults = Iterator[tuple[str, str]]
"""Each with the key at which it lies."""


def is_misleading(kind: type[Step], key: str, value: object) -> bool:
    """Whether a key that this kind lacks promises something, so that it must not be passed over."""
    if kind is ValidateStep and key in _WAIVERS:
        try:
            return TypeAdapter(bool).validate_python(value)
        except ValidationError:
            return True
    return key == "on_changes"


def misplaced(kind: str, key: str) -> str:
    if key == "on_changes":
        return "only a review or a validate step can send work back."
    if kind == "validate" and key in _WAIVERS:
        return "the project's checks cannot be skipped, and their failure cannot be tolerated."
    return f"a step of the kind `{kind}` takes no `{key}`."


def _order_faults(step: Step, steps: list[Step], earlier: list[Step], max_passes: int | None) -> Faults:
    names = [other.name for other in steps]
    earlier_names = [other.name for other in earlier]
    if step.name in (*earlier_names, *_RESERVED):
        yield "name", "this name is taken."
    targets = [("needs", name) for name in step.needs or []]
    goes_back_to = step.on_changes if isinstance(step, ReviewStep | ValidateStep) else None
    if goes_back_to:
        targets.append(("on_changes", goes_back_to))
    for key, target in targets:
        if target not in names:
            yield key, f"there is no step '{target}'.{suggestion(target, names)}"
        elif target not in earlier_names:
            yield key, f"{key} must name an earlier step; '{target}' makes a cycle with no bound."
    if goes_back_to and max_passes is None:
        yield "on_changes", "this cycle is unbounded. Add `max_passes: 3` at the top of the file."
    if isinstance(step, PickStep) and step is not steps[-1]:
        yield "kind", "the task leaves this circuit here, so this must be its last step."
    if isinstance(step, DocumentsStep) and step.shortcut:
        later_stops = [other.name for other in steps[len(earlier) :] if isinstance(other, PitStop)]
        if step.shortcut not in later_stops:
            yield "shortcut", f"'{step.shortcut}' is not a later pit stop."


def _seat_faults(step: SeatStep) -> Faults:
    if isinstance(step, ReviewStep) and step.changes_code:
        yield "access", "a review cannot change the work."
    if len(step.outputs) > 1 or not all(re.fullmatch(r"\w[\w-]{0,49}", name) for name in step.outputs):
        yield "outputs", "a step has one output, its final message. Name it with letters, digits and hyphens."
    if set(step.outputs) & set(_RESERVED):
        yield "outputs", "this name is taken."


def _file_faults(step: Step, earlier: list[Step]) -> Faults:
    key = "file" if isinstance(step, PitStop) else "outputs"
    for name in step.documents if isinstance(step, PitStop | WritingStep) else []:
        if not re.fullmatch(r"\w[\w.-]{0,60}\.md", name):
            yield key, f"'{name}' must be the plain name of a Markdown file, such as notes.md."
        if name in _OUR_FILES:
            yield key, f"the name {name} is taken."
    if isinstance(step, PitStop):  # a file that no step writes is allowed: the operator fills it in
        written = [name.removesuffix(".md") for other in earlier for name in other.files]
        stem = step.file.removesuffix(".md")
        if stem not in written and (hint := suggestion(stem, written)):
            yield key, f"no earlier step writes {step.file}.{hint} If not, give it a more distinct name."
    if isinstance(step, MilestonesStep) and not any(PLAYBOOK in other.documents for other in earlier):
        yield "kind", f"milestones come from {PLAYBOOK}, so an earlier step must have that in its `outputs`."
    if isinstance(step, PitStop) and step.expects == "sign_off" and step.file != PLAYBOOK:
        yield "expects", f"`sign_off` is for {PLAYBOOK}. For another document, leave `expects` out."


def _brief_faults(step: SessionStep, steps: list[Step]) -> Faults:
    if isinstance(step, SeatStep | DocumentsStep) and not (step.instructions.strip() or step.prompt):
        yield "name", "it needs `instructions`."
    documents = [OBJECTIVE, *(name for other in steps for name in other.documents)]
    outputs = [name for other in steps if isinstance(other, SeatStep) for name in other.outputs]
    known = [*LIVE_INPUTS, *(other.name for other in steps), *outputs, *documents]
    for name in step.inputs or []:
        if name not in known:
            yield "inputs", f"no step produces '{name}'.{suggestion(name, known)}"


def faults(
    steps: list[Step], waves: list[list[Step]], max_passes: int | None
) -> Iterator[tuple[Step, str, str]]:
    """The step, the key and the message of each fault."""
    for index, step in enumerate(steps):
        found = [*_order_faults(step, steps, steps[:index], max_passes), *_file_faults(step, steps[:index])]
        if isinstance(step, SeatStep):
            found += _seat_faults(step)
        if isinstance(step, SessionStep):
            found += _brief_faults(step, steps)
        for key, message in found:
            yield step, key, message
    for step in (step for wave in waves if len(wave) > 1 for step in wave):
        if not isinstance(step, SeatStep) or step.changes_code:
            yield step, "needs", "it runs beside another step, so it must be a read-only session."
