"""One short turn that picks a task's circuit from its objective."""

from contextlib import suppress
from pathlib import Path

from vibe_racer.circuits import catalog
from vibe_racer.circuits.steps import PickStep, PitStop
from vibe_racer.errors import Problem
from vibe_racer.guard.policy import Rights
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Outcome
from vibe_racer.sessions.assignment import Assignment, SessionFailed
from vibe_racer.sessions.system_prompt import System
from vibe_racer.tasks import transitions
from vibe_racer.tasks.state import CircuitChoice
from vibe_racer.tasks.work_records import AllowedChanges
from vibe_racer.text import one_line

_FALLBACK = "default"


def _choices(root: Path) -> dict[str, str]:
    """The circuits that reach a verdict with no pit stop and no further pick, with their descriptions."""
    choices = {}
    for name in sorted(catalog.available(root)):
        with suppress(Problem):  # `circuits` reports a broken file
            circuit = catalog.named(root, name)
            if not any(isinstance(step, PitStop | PickStep) for step in circuit.steps):
                choices[name] = circuit.description
    return choices


def _pick(context: Context, step: PickStep) -> Outcome:
    task = context.task
    root = task.project.root
    choices = _choices(root)
    fields = {"circuit": {"type": "string", "enum": list(choices)}, "reason": {"type": "string"}}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    attached = context.briefing.documents(task.circuit.inputs_of(step))
    title = "pick a circuit"
    prompt = context.briefing.prompt(
        "pick", title, attached, circuits=choices, instructions=step.instructions.strip()
    )
    assignment = Assignment(
        title, step.lap or "pick", None, Rights("nothing"), System(), prompt, schema=schema, is_quick=True
    )
    picked: dict[str, str] = {}
    with suppress(SessionFailed):
        picked = context.sessions.ask(assignment, AllowedChanges()).result.structured or {}
    name = picked.get("circuit", "")
    reason = one_line(picked.get("reason", ""))
    if name not in choices:
        name = _FALLBACK
        reason = "the model did not pick one"
    definition = catalog.pin(root, name) if name in choices else None
    task.apply(transitions.on_circuit, CircuitChoice(name, reason, definition))
    task.note(f"circuit {name}: {reason}")
    context.log.say("info", f"Circuit: {name} ({reason})")
    return Advance("circuit")


def run(context: Context, step: PickStep) -> Outcome:
    context.look_ahead(step)
    return context.log.lap(step.label, lambda: _pick(context, step))
