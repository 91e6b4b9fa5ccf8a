"""What several commands share."""

import sys
from contextlib import nullcontext
from pathlib import Path

import click

from vibe_racer import files
from vibe_racer.cli import output
from vibe_racer.flows.server import address
from vibe_racer.tasks import discovery, link
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.records import FlowRunId
from vibe_racer.tasks.status import TaskStatus
from vibe_racer.tasks.task import Broken, Folder, Task
lazy from vibe_racer.cli import stream
lazy from vibe_racer.flows import handover
lazy from vibe_racer.flows.server import connection, local
lazy from vibe_racer.operations.holding import Seams
lazy from vibe_racer.tasks.reporting import LineReporter

COLOURS = {"error": "red", "broken": "red", "over": "green", "running": "cyan", "ready": "cyan"}


class _Number(click.ParamType):  # type: ignore[type-arg]
    name = "N"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> int:
        digits = str(value).removeprefix("#").partition("_")[0]
        if not digits.isdecimal() or len(digits) > 9:
            self.fail(f"'{value}' is not a task's number.", param, ctx)
        return int(digits)


NUMBER = _Number()


def project() -> Project:
    found = projects.find(output.START)
    found.settings  # noqa: B018 - a mistake in them is reported before anything else happens
    found.remember()
    return found


def task(number: int) -> Task:
    found = discovery.one_task(project(), number)
    for warning in link.copy_warnings([found]):
        output.say(warning, "yellow", err=True)
    return found


def text_from(source: str) -> str:
    """A file's text or, for `-`, what is piped in."""
    if source != "-":
        return files.read_text(Path(source)).removeprefix("\ufeff")
    return files.decode(sys.stdin.buffer.read(files.MAX_BYTES + 1), "standard input").removeprefix("\ufeff")


def seams() -> Seams:
    """For an operation whose activity is printed as it happens."""
    return Seams(LineReporter(stream.line))


def report_kept(folder: Path | None) -> None:
    if folder:
        output.say(f"Files that exist nowhere else, such as ignored ones, are kept in {folder}")


def run_link(folder: Folder) -> str | None:
    at = address.known()
    run = folder.records.load(FlowRunId)
    return f"{at.ui}/runs/flow-run/{run.id}" if at and run else None


def report(subject: Task | Broken, rest: TaskStatus, problem: str | None = None) -> None:
    """Where a task stands, the file to open and the next command."""
    title = f"{subject.state.title} ({subject.state.stage})" if isinstance(subject, Task) else subject.name
    output.say(f"Task {subject.number}: {title}", COLOURS.get(rest.kind, "yellow"), bold=True)
    lines = [problem or rest.reason]
    if rest.verdict:
        lines.append(f"  {rest.verdict}")
    lines += [f"  {note}" for note in rest.notes]
    lines += [f"Read: {output.near(path)}" for path in rest.to_read if path != rest.file]
    if rest.file:
        lines.append(f"Open: {output.near(rest.file)}")
    if len(rest.choices) > 1:
        first, *others = (f"{choice.command}  ({choice.effect})" for choice in rest.choices)
        lines += [f"Next: {first}", *(f"Or:   {other}" for other in others)]
    elif rest.command:
        lines.append(f"Next: {rest.command}")
    if url := run_link(subject):
        lines.append(f"Run:  {url}")
    for line in "\n".join(lines).split("\n"):
        output.say(f"  {line}", "red" if problem and line in problem else None)


def connect(*modules: str) -> None:
    text = "Starting the local Prefect server" + ("…" if address.known() else " (slowest this first time)…")
    with nullcontext() if address.team() or local.is_up() else output.spinner(text):
        connection.connect(*modules)


def close_run(ended: Task) -> None:
    if ended.records.has(FlowRunId):
        handover.align()


def choose(tasks: list[Task], question: str, *, or_all: bool) -> list[Task]:
    for candidate in tasks:
        output.say(f"  {candidate.number}  {candidate.state.title} ({candidate.state.stage})")
    choices = click.Choice([*(str(candidate.number) for candidate in tasks), *(["all"] if or_all else [])])
    answer = click.prompt(question, type=choices, default="all" if or_all else None)
    return [candidate for candidate in tasks if answer in ("all", str(candidate.number))]
