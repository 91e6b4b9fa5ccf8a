import click

from vibe_racer import files
from vibe_racer.circuits import catalog
from vibe_racer.circuits.schema import Circuit
from vibe_racer.circuits.steps import PitStop, ReviewStep, SeatStep, SessionStep, Step, ValidateStep
from vibe_racer.cli import output
from vibe_racer.errors import Problem
from vibe_racer.tasks import project as projects


def _role(step: Step) -> str:
    if isinstance(step, SeatStep):
        access = {"read": "reads", "run": "runs commands", "write": "writes code"}[step.access]
        return f"{step.seat or step.kind}, {access}"
    if isinstance(step, PitStop):
        return step.file
    return step.seat if isinstance(step, SessionStep) and step.seat else step.kind


def _describe(circuit: Circuit, step: Step) -> str:
    facts = [_role(step)]
    if step.only_when_sent_back:
        facts.append("only when sent back")
    if isinstance(step, SeatStep) and step.skip_on_prose:
        facts.append("skipped for prose")
    if isinstance(step, SeatStep) and step.may_ask_approval:
        facts.append("may ask for approval")
    line = f"{step.name} ({'; '.join(facts)})"
    if isinstance(step, ReviewStep | ValidateStep) and step.on_changes:
        line += f"  ↺ {step.on_changes}, {circuit.max_passes} passes at most"
    return line


def _draw(circuit: Circuit) -> str:
    waves = [
        "\n".join(("╞ " if wave[1:] else "● ") + _describe(circuit, step) for step in wave)
        for wave in circuit.waves
    ]
    return "\n│\n".join([*waves, "● done"])


@click.command()
@click.argument("name", required=False)
@click.option("--print", "as_file", is_flag=True, help="Print its file, as a starting point for your own.")
def command(name: str | None, as_file: bool) -> int:
    """List the circuits, or draw one.

    \b
    Example:
      vibe-racer circuits deep --print > vibe-racer-circuits/mine.yml
    """
    try:
        root = projects.find(output.START).root
    except Problem:
        root = output.START
    if name:
        output.say(
            files.read_text(catalog.locate(root, name)).rstrip()
            if as_file
            else _draw(catalog.named(root, name))
        )
        return 0
    failed = False
    for known in catalog.available(root):
        try:
            output.say(f"{known:21} {catalog.named(root, known).description}")
        except Problem as problem:
            output.problem(f"{known:21} {problem}")
            failed = True
    return failed
