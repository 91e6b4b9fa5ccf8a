import json

import click

from vibe_racer.circuits import catalog, verdicts
from vibe_racer.cli import common, output
from vibe_racer.operations import triage
from vibe_racer.tasks import discovery, link, status
from vibe_racer.tasks.status import TaskStatus
from vibe_racer.tasks.task import Broken, Task
from vibe_racer.text import plural

_GROUPS = {
    "Waiting on you": ("pit_stop", "held"),
    "Waiting on operator actions": ("paused",),
    "Failed or broken": ("error", "broken"),
    "Running": ("running",),
    "Ready to drive": ("ready",),
    "Waiting on another task": ("queued",),
    "Orphan branches": ("orphan",),
    "Finished": ("over",),
}


def _as_json(task: Task | Broken, rest: TaskStatus) -> dict[str, object]:
    state = task.state if isinstance(task, Task) else None
    return {
        "number": task.number,
        "title": state.title if state else task.name,
        "stage": state.stage if state else rest.kind,
        "circuit": state.choice.name if state else None,
        "branch": task.branch,
        "worktree": str(task.worktree) if task.worktree.exists() else None,
        "file": str(rest.file) if rest.file else None,
        "reason": rest.reason,
        "cost_usd": state.cost_usd if state else 0,
        "status": rest.kind,
        "verdict": verdicts.first_word(state.review.verdict) if state else None,
    }


def _lines(task: Task | Broken, rest: TaskStatus) -> list[str]:
    if isinstance(task, Broken):
        return [f"  {task.number:>3}  {task.name}", f"       {rest.reason}"]
    state = task.state
    facts = [
        state.stage,
        state.choice.name if state.choice.name != catalog.RACE else "",
        f"${state.cost_usd:.2f}",
    ]
    if rest.kind == "over":
        return [
            f"  {task.number:>3}  {state.title}  ({', '.join(filter(None, [*facts, state.review.verdict]))})"
        ]
    facts.insert(1, status.progress(task))
    details = [
        rest.reason,
        *rest.notes[:5],
        output.near(rest.file) if rest.file else "",
        common.run_link(task),
    ]
    details.append(rest.command if rest.kind in ("error", "running") else "")
    lines = "\n".join(filter(None, details)).split("\n")
    return [
        f"  {task.number:>3}  {state.title}  ({', '.join(filter(None, facts))})",
        *(f"       {line}" for line in lines),
    ]


@click.command()
@click.option("--all", "everything", is_flag=True, help="List finished tasks too.")
@click.option("--json", "as_json", is_flag=True, help="Print every task as JSON.")
def command(everything: bool, as_json: bool) -> None:
    """Show every task and who it waits on.

    \b
    Example:
      vibe-racer pitwall --all
    """
    tasks = discovery.all_tasks(common.project())
    for task in tasks:
        triage.relink(task)
    rows = [(task, status.of(task)) for task in tasks]
    readable = [task for task in tasks if isinstance(task, Task)]
    for warning in link.stale_copy_warnings(readable) + link.copy_warnings(readable):
        output.say(warning, "yellow", err=as_json)
    if as_json:
        click.echo(json.dumps([_as_json(*row) for row in rows], indent=2))
        return
    for heading, kinds in _GROUPS.items():
        if not (group := [row for row in rows if row[1].kind in kinds]):
            continue
        if kinds == ("over",) and not everything:
            output.say(f"{plural(len(group), 'finished task')}; --all lists them.")
            continue
        output.say(heading, common.COLOURS.get(kinds[0], "yellow"), bold=True)
        output.say("\n".join(line for row in group for line in _lines(*row)))
    if not rows:
        output.say('No tasks yet. Start one: vibe-racer new "TITLE"')
