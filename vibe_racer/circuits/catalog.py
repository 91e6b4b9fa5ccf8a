"""Finding circuits by name: the built-in ones, and the project's own."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from vibe_racer import files, yaml_files
from vibe_racer.circuits.schema import Circuit
from vibe_racer.circuits.steps import DocumentsStep, PitStop, SeatStep, SessionStep, Step
from vibe_racer.errors import Problem

FOLDER = "vibe-racer-circuits"
RACE = "race"
AUTO = "auto"
"""The circuit of a task whose real circuit is still to be picked."""
_BUILT_IN = Path(__file__).parent / "builtin"
_PROMPTS = Path(__file__).parent.parent / "prompts"


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUILT_IN.glob("*.yml")) if path.stem != AUTO}


def custom(root: Path) -> dict[str, Path]:
    found = sorted(path for path in (root / FOLDER).glob("*") if path.suffix in (".yml", ".yaml"))
    return {path.stem: path for path in found}


def available(root: Path) -> dict[str, Path]:
    """A project's own circuit takes the place of a built-in one with its name."""
    return built_in() | custom(root)


def locate(root: Path, name: str) -> Path:
    known = available(root)
    if name not in known:
        hint = yaml_files.suggestion(name, known)
        raise Problem(f"There is no circuit '{name}'.{hint} The circuits are: {', '.join(known)}.")
    return known[name]


def _unknown_name(circuit: Circuit, step: Step) -> tuple[str, str] | None:
    """The key and the message, where a step names a seat or a prompt that does not exist."""
    seats = [*circuit.seats, *(path.stem for path in (_PROMPTS / "seats").glob("*.md"))]
    if isinstance(step, SessionStep) and step.seat and step.seat not in seats:
        return "seat", f"unknown seat '{step.seat}'. Use one of: {', '.join(seats)}."
    if isinstance(step, SeatStep) and step.prompt:
        prompts = [path.stem for path in (_PROMPTS / "steps").glob("*.md")]
        if step.prompt not in prompts:
            return "prompt", f"unknown prompt '{step.prompt}'. Use one of: {', '.join(prompts)}."
    if isinstance(step, DocumentsStep) and step.prompt:
        written = {str(other.prompt): other.outputs for other in load(RACE).of_kind(DocumentsStep)}
        if step.prompt not in written:
            return "prompt", f"unknown prompt '{step.prompt}'. Use one of: {', '.join(written)}."
        if step.outputs != written[step.prompt]:
            names = ", ".join(written[step.prompt])
            return "outputs", f"the prompt '{step.prompt}' writes [{names}]. For others, use `instructions`."
    return None


@cache
def parse_custom(text: str, source: object, *, is_pinned: bool = False) -> Circuit:
    """A task's pinned copy was accepted once, and must go on opening as it did then."""
    circuit = yaml_files.parse(Circuit, text, source, accepted_before=is_pinned)
    for index, step in enumerate(circuit.steps):
        if fault := _unknown_name(circuit, step):
            key, message = fault
            raise Problem(f"{source}:{yaml_files.line_of(text, ('steps', index, key))}: {message}")
    return circuit


@cache
def load(name: str, definition: str | None = None) -> Circuit:
    """A task's circuit: the definition that it carries, or else a built-in one."""
    if definition is not None:
        return parse_custom(definition, f"circuit {name}", is_pinned=True)
    path = _BUILT_IN / f"{name}.yml"
    if not path.exists():
        raise Problem(f"there is no built-in circuit '{name}'.")
    return yaml_files.parse(Circuit, files.read_text(path), path, accepted_before=True)


def pin(root: Path, name: str) -> str | None:
    """The text that a task must carry, so that editing a custom circuit cannot strand it."""
    path = locate(root, name)
    if path.parent == _BUILT_IN:
        return None
    text = files.read_text(path).removeprefix("\ufeff").replace("\r\n", "\n")
    parse_custom(text, path)
    return text


def named(root: Path, name: str) -> Circuit:
    return load(name, pin(root, name))


def laps_and_seats(root: Path, *more: Circuit) -> set[str]:
    """The names by which settings choose a model, a turn limit or skills."""
    circuits = list(more)
    for name in available(root):
        with suppress(Problem):  # `circuits` reports a broken file
            circuits.append(named(root, name))
    names = {"pick", "fasten", "sync", "release_manager"}
    for step in (step for circuit in circuits for step in circuit.steps):
        if isinstance(step, SessionStep):
            names |= {step.lap_name, step.seat or step.lap_name}
        elif not isinstance(step, PitStop):
            names.add(step.name)
    return names
