import click

from vibe_racer import files
from vibe_racer.circuits import catalog
from vibe_racer.circuits.schema import Circuit, Step
from vibe_racer.cli import output
from vibe_racer.errors import Problem
from vibe_racer.tasks import project as projects


def _describe(circuit: Circuit, step: Step) -> str:
    access = {"read": "reads", "run": "runs commands", "write": "writes code"}[step.rights]
    facts = [
        f"{step.seat or step.kind}, {access}"
        if step.kind in ("agent", "review")
        else step.file or step.seat or step.kind,
        "only when sent back" if step.only_when_sent_back else "",
        "skipped for prose" if step.skip_on_prose else "",
        "may ask for approval" if step.may_ask_approval else "",
    ]
    loop = f"  ↺ {step.on_changes}, {circuit.max_passes} passes at most" if step.on_changes else ""
    return f"{step.name} ({'; '.join(filter(None, facts))}){loop}"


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
