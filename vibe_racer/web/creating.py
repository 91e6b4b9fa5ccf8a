"""The form for a new task."""

from collections.abc import Mapping
from dataclasses import dataclass

from vibe_racer.circuits import catalog
from vibe_racer.circuits.steps import OBJECTIVE
from vibe_racer.documents import objective
from vibe_racer.errors import Problem
from vibe_racer.operations import create
from vibe_racer.operations.attach import Upload
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.task import Task
from vibe_racer.web import lookup


@dataclass(frozen=True)
class Option:
    project: str
    name: str
    about: str


def _about(project: Project, name: str) -> str:
    try:
        return catalog.named(project.root, name).description
    except Problem as problem:
        return str(problem)


def circuits(project: Project) -> list[Option]:
    """The default comes first."""
    names = dict.fromkeys([catalog.RACE, *catalog.available(project.root)])
    options = [Option(project.key, name, _about(project, name)) for name in names]
    return [*options, Option(project.key, catalog.AUTO, "A short session chooses the circuit.")]


def task_from(form: Mapping[str, str], uploads: list[Upload]) -> Task:
    project = lookup.project(form.get("project", ""))
    title = form.get("title", "")
    description = form.get("objective", "")
    if not description.strip():
        raise Problem("Say what you want done.")
    circuit = create.circuit_named(project, form.get("circuit", catalog.RACE))
    state = create.first_state(title, circuit, auto="auto" in form)
    return create.create(
        project, state, {OBJECTIVE: objective.compose(title, description, ticked=True)}, uploads
    )
