"""A task's circuit as a row of points, with the task's place among them."""

from dataclasses import dataclass
from typing import Literal

from vibe_racer.circuits.steps import PitStop, Step
from vibe_racer.tasks.state import State

_STOP_NAMES = {"sign_off": "Sign-off", "review": "Review", "checklist": "Checklist"}


@dataclass(frozen=True)
class Point:
    label: str
    is_stop: bool
    position: Literal["behind", "here", "ahead"]


def label(step: Step) -> str:
    name = step.label
    if isinstance(step, PitStop) and not step.title:
        name = _STOP_NAMES.get(step.expects or "", name.removeprefix("need "))
    return name[:1].upper() + name[1:]


def points(state: State) -> list[Point]:
    """One for each wave of steps. A dropped task is at none of them."""
    stage = state.stage_on_track
    waves = [
        wave
        for wave in state.circuit.waves
        if any(step.name == stage or not step.only_when_sent_back for step in wave)
    ]
    off_track = -1 if stage == "dropped" else len(waves)
    here = next((n for n, wave in enumerate(waves) if any(step.name == stage for step in wave)), off_track)
    found = []
    for n, wave in enumerate(waves):
        name = " + ".join(label(step) for step in wave)
        is_stop = isinstance(wave[0], PitStop)
        if n == here:
            found.append(Point(name, is_stop, "here"))
        else:
            found.append(Point(name, is_stop, "behind" if n < here else "ahead"))
    return found
