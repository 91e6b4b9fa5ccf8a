import json

import click

from vibe_racer.circuits import catalog
from vibe_racer.cli import common, output
from vibe_racer.operations import overview
from vibe_racer.operations.overview import Row
from vibe_racer.tasks import link
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line, plural
lazy from vibe_racer.cli.pitwall_web import open_page

_COLOURS = {"needs you": "yellow", "ready to land": "green", "running": "cyan"}


def _as_json(row: Row) -> dict[str, object]:
    task = row.task
    state = task.state if isinstance(task, Task) else None
    return {
        "number": task.number,
        "title": row.title,
        "stage": state.stage if state else row.status.kind,
        "circuit": state.choice.name if state else None,
        "branch": task.branch,
        "worktree": str(task.worktree) if task.worktree.exists() else None,
        "file": str(row.status.file) if row.status.file else None,
        "reason": row.status.reason,
        "cost_usd": row.cost_usd,
        "status": row.status.kind,
        "group": row.group,
        "verdict": row.verdict,
        "diff": vars(row.standing.size),
        "behind": row.standing.behind,
        "conflicts": row.standing.conflicts,
        "landed": row.has_landed,
        "pull_request": row.pull.url if row.pull else None,
    }


def _facts(row: Row, task: Task) -> str:
    state = task.state
    size = row.standing.size
    behind = row.standing.behind if state.stage != "dropped" else 0
    facts = [
        state.stage,
        row.progress,
        state.choice.name if state.choice.name != catalog.RACE else "",
        row.verdict,
        "landed" if row.has_landed else "",
        f"{plural(size.files, 'file')} +{size.added} -{size.removed}" if size.files else "",
        f"${row.cost_usd:.2f}",
        f"{behind} behind {task.base_branch}" if behind else "",
    ]
    return ", ".join(filter(None, facts))


def _details(row: Row) -> list[str | None]:
    rest = row.status
    conflicts = row.standing.conflicts
    warning = f"Would conflict in {one_line(', '.join(conflicts), 200)}" if conflicts else None
    if row.group == "finished":
        return []
    if rest.kind == "over":
        return [rest.reason if rest.reason != row.verdict else None, warning, rest.command]
    return [
        rest.reason,
        *rest.notes[:5],
        warning,
        output.near(rest.file) if rest.file else None,
        common.run_link(row.task),
        rest.command if rest.kind in ("error", "running") else None,
    ]


def _lines(row: Row) -> list[str]:
    task = row.task
    facts = f"  ({_facts(row, task)})" if isinstance(task, Task) else ""
    details = "\n".join(filter(None, _details(row))).splitlines()
    return [f"  {task.number:>3}  {row.title}{facts}", *(f"       {line}" for line in details)]


def _print(rows: list[Row], *, everything: bool) -> None:
    for group in overview.GROUPS:
        if not (members := [row for row in rows if row.group == group]):
            continue
        if group == "finished" and not everything:
            output.say(f"{plural(len(members), 'finished task')}; --all lists them.")
            continue
        output.say(group.capitalize(), _COLOURS.get(group), bold=True)
        output.say("\n".join(line for row in members for line in _lines(row)))
    if not rows:
        output.say('No tasks yet. Start one: vibe-racer new "TITLE"')


@click.command()
@click.option("--all", "everything", is_flag=True, help="List landed and dropped tasks too.")
@click.option("--json", "as_json", is_flag=True, help="Print every task as JSON.")
@click.option("--web", is_flag=True, help="Open the pit wall of all projects in your browser.")
@click.option("--no-browser", is_flag=True, help="With --web, only print the link.")
def command(everything: bool, as_json: bool, web: bool, no_browser: bool) -> None:
    """Show what needs you, what is ready to land, and what is running or waiting.

    \b
    Example:
      vibe-racer pitwall --all
    """
    if web or no_browser:
        open_page(browser=not no_browser)
        return
    rows = overview.board(common.project())
    tasks = [row.task for row in rows if isinstance(row.task, Task)]
    for warning in link.stale_copy_warnings(tasks) + link.copy_warnings(tasks):
        output.say(warning, "yellow", err=as_json)
    if as_json:
        click.echo(json.dumps(list(map(_as_json, rows)), indent=2))
    else:
        _print(rows, everything=everything)
