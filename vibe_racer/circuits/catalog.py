"""Finding circuits by name: the built-in ones, and the project's own."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from vibe_racer import files, yaml_files
from vibe_racer.circuits.schema import CUSTOM_KINDS, Circuit
from vibe_racer.errors import Problem

FOLDER = "vibe-racer-circuits"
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


@cache
def parse_custom(text: str, source: object) -> Circuit:
    circuit = yaml_files.parse(Circuit, text, source)
    seats = [*circuit.seats, *(path.stem for path in (_PROMPTS / "seats").glob("*.md"))]
    prompts = [path.stem for path in (_PROMPTS / "steps").glob("*.md")]
    for index, step in enumerate(circuit.steps):
        for key, value, known in (
            ("kind", step.kind, CUSTOM_KINDS),
            ("seat", step.seat, seats),
            ("prompt", step.prompt, prompts),
        ):
            if value is not None and value not in known:
                line = yaml_files.line_of(text, ("steps", index, key))
                raise Problem(f"{source}:{line}: unknown {key} '{value}'. Use one of: {', '.join(known)}.")
    return circuit


@cache
def load(name: str, definition: str | None = None) -> Circuit:
    """A task's circuit: the definition that it carries, or else a built-in one."""
    if definition is not None:
        return parse_custom(definition, f"circuit {name}")
    path = _BUILT_IN / f"{name}.yml"
    if not path.exists():
        raise Problem(f"there is no built-in circuit '{name}'.")
    return yaml_files.parse(Circuit, files.read_text(path), path)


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
    steps = [step for circuit in circuits for step in circuit.steps if step.kind != "pit_stop"]
    return {
        "pick",
        "fasten",
        "release_manager",
        *(name for s in steps for name in (s.lap or s.name, s.seat) if name),
    }
