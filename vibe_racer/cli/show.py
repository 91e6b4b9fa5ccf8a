import click

from vibe_racer.cli import common, output
from vibe_racer.errors import Problem
from vibe_racer.operations import overview
from vibe_racer.tasks import brief
from vibe_racer.tasks.records import ChangedFiles
from vibe_racer.tasks.task import Task


def _documents(task: Task) -> list[str]:
    return sorted(path.name for path in task.folder.glob("*.md") if not path.is_symlink())


def _document(task: Task, wanted: str) -> str:
    names = _documents(task)
    if not (name := next((name for name in names if wanted in (name, name.removesuffix(".md"))), None)):
        raise Problem(f"Task {task.number} has no document '{wanted}'. It has: {', '.join(names) or 'none'}.")
    return task.read(name)


@click.command()
@click.argument("number", type=common.NUMBER, metavar="N")
@click.argument("document", required=False)
def command(number: int, document: str | None) -> None:
    """Print a task's brief, its cost by lap, and what to do next; or one of its documents.

    \b
    Example:
      vibe-racer show 3
      vibe-racer show 3 02_design.md
    """
    task = common.task(number)
    if document:
        output.say(_document(task, document))
        return
    changed = task.records.load(ChangedFiles) or ChangedFiles([])
    output.say(brief.render(task, changed.paths, inert=str))
    if task.is_over and (names := _documents(task)):
        output.say(f"Its documents, for `vibe-racer show {number} NAME`: {', '.join(names)}\n")
    common.report(task, overview.row(task).status)
