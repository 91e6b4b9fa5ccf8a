"""Every task of every project, in the groups of `pitwall`."""

from dataclasses import dataclass

from vibe_racer.errors import Problem
from vibe_racer.flows.server.web_address import task_path
from vibe_racer.operations import overview
from vibe_racer.operations.overview import Group, Row
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line
from vibe_racer.web import lookup, situation, track


@dataclass(frozen=True)
class Card:
    row: Row
    path: str
    reason: str
    is_fault: bool
    place: str = ""
    behind: int = 0
    """How many of the `points` of its track it has passed."""
    points: int = 1


def _card(row: Row) -> Card:
    task = row.task
    reason = one_line(situation.reason(row), 200)
    if not isinstance(task, Task):
        return Card(row, task_path(task), reason, situation.is_fault(row))
    points = track.points(task.state)
    here = next((point.label for point in points if point.position == "here"), task.state.stage.capitalize())
    place = " · ".join(filter(None, [here, row.progress.removesuffix(" milestones")]))
    behind = sum(point.position == "behind" for point in points)
    return Card(row, task_path(task), reason, situation.is_fault(row), place, behind, len(points))


def groups() -> tuple[dict[Group, list[Card]], list[str]]:
    """And what is wrong with the projects that cannot be read."""
    projects, problems = lookup.all_projects()
    found: dict[Group, list[Card]] = {group: [] for group in overview.GROUPS}
    for project in projects:
        try:
            for row in overview.board(project):
                found[row.group].append(_card(row))
        except Problem as problem:
            problems.append(f"{project.root}: {problem}")
    found["finished"].reverse()
    return found, problems
