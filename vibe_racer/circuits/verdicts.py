"""Where a review circuit goes after a step, and when its work is merge-ready."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from vibe_racer.circuits.schema import Circuit, Step

Result = Literal["ok", "approved", "changes_requested", "failed", "skipped"]


@dataclass(frozen=True)
class Route:
    action: Literal["forward", "back", "ask"]
    stage: str
    """Where to go; for "ask", where one more pass would start."""
    reason: str = ""


def pass_limit(circuit: Circuit, name: str, setting: int | Mapping[str, int] | None) -> int:
    own = circuit.max_passes or 1
    if isinstance(setting, int):
        return min(own, setting)
    return (setting or {}).get(name, own)


def is_advisory(circuit: Circuit, step: Step) -> bool:
    """A review that sends nothing back, and that a later review weighs, does not have the last word."""
    later = circuit.track[circuit.names.index(circuit.wave(step.name)[-1].name) + 1 :]
    weighed = any(other.kind == "review" and step in circuit.sources(other) for other in later)
    return step.kind == "review" and not step.on_changes and weighed


def rework_stage(circuit: Circuit, step: Step) -> str:
    earlier = circuit.track[: circuit.names.index(step.name) + 1]
    writers = [other.name for other in earlier if other.rights == "write"]
    return step.on_changes or (writers[-1] if writers else circuit.steps[0].name)


def route(circuit: Circuit, stage: str, results: Mapping[str, Result], passes_left: int) -> Route:
    """After the wave that holds `stage`."""
    for step in circuit.wave(stage):
        if results.get(step.name) == "changes_requested" and not is_advisory(circuit, step):
            reason = "the checks fail" if step.kind == "validate" else f"{step.label} requested changes"
            action: Literal["back", "ask"] = "back" if step.on_changes and passes_left > 0 else "ask"
            return Route(action, rework_stage(circuit, step), reason)
    following = circuit.after(stage)
    deciders = [step for step in circuit.track if step.kind == "review" and not is_advisory(circuit, step)]
    heard = [results.get(step.name) for step in deciders]
    if following == "done" and "failed" in heard and "approved" not in heard:
        failed = deciders[heard.index("failed")]
        return Route("ask", failed.name, f"{failed.label} gave no verdict")
    return Route("forward", following)


def merge_ready(results: Mapping[str, Result], checked: bool, tolerated: list[str]) -> str:
    failed = [name for name, result in results.items() if result == "failed"]
    caveats = [f"reduced coverage: {', '.join(failed)} failed"] if failed else []
    caveats += [] if checked else ["nothing was verified, since no checks are configured"]
    caveats += [f"failing as before this task: {', '.join(tolerated)}"] if tolerated else []
    return "merge-ready" + (f" ({'; '.join(caveats)})" if caveats else "")
