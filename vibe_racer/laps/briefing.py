"""What a session is told: its persona, the project's context and the task's documents."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vibe_racer import files, prompts, secrets
from vibe_racer.agent import binary
from vibe_racer.circuits.schema import Step
from vibe_racer.guard import paths
from vibe_racer.laps.run import Run
from vibe_racer.prompts import Attachment
from vibe_racer.tasks.task import Folder, Task

_MAX_DOCUMENT, _MAX_TOGETHER = 120_000, 240_000


def folder(task: Folder) -> str:
    return f"{task.project.settings.plans_dir}/{task.name}"


def _context_file(task: Folder, name: str) -> Attachment | None:
    """From the worktree or, when it is not committed, from the checkout. Never through a link that leaves."""
    for top, root in ((task.worktree, task.cwd), (task.project.top, task.project.root)):
        path = (root / name).resolve()
        if path.is_file() and paths.within(path, top) and not secrets.is_secret_file(str(path)):
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                text = file.read(files.MAX_BYTES)
            in_reach = top == task.worktree and len(text) > _MAX_DOCUMENT
            return Attachment(name, None) if in_reach else generated(task, name, text)
    return None


def generated(task: Folder, name: str, text: str) -> Attachment:
    """Text that is in no file of the worktree. Too much of it is put in one."""
    if len(text) <= _MAX_DOCUMENT:
        return Attachment(name, text)
    path = task.kit / "context" / Path(name).name
    files.write_text(path, text, durable=False)
    return Attachment(str(path), None)


def context(task: Folder) -> list[Attachment]:
    settings = task.project.settings
    memory = [
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        "CLAUDE.local.md",
        "../" * len(task.project.prefix.parts) + "CLAUDE.md",
    ]
    names = [
        name
        for name in dict.fromkeys([*settings.context, *memory])
        if not (settings.trust_project_settings and name in memory[:2])
    ]
    found = [attachment for name in names if (attachment := _context_file(task, name))]
    if (personal := binary.config_dir() / "CLAUDE.md").is_file():
        found.append(generated(task, "the operator's own CLAUDE.md", personal.read_text(errors="replace")))
    return found


def documents(task: Task, names: Iterable[str]) -> list[Attachment]:
    found, room = [], _MAX_TOGETHER
    for name in filter(task.has, dict.fromkeys(names)):
        text = task.read(name).removeprefix("\ufeff").replace("\r\n", "\n")
        fits = len(text) <= min(room, _MAX_DOCUMENT)
        room -= len(text) if fits else 0
        found.append(Attachment(f"{folder(task)}/{name}", text if fits else None))
    return found


def system(task: Task, seat: str | None, names: Iterable[str], *, shell: bool, attended: bool = False) -> str:
    """Holds what does not change during a lap, so that the model's cache can serve it."""
    seat = seat or "engineer"
    return prompts.render(
        "system",
        persona=task.circuit.seats.get(seat) or prompts.render(f"seats/{seat}"),
        folder=folder(task),
        attended=attended,
        sandboxed=shell and task.project.settings.sandbox.enabled,
        documents=[*context(task), *documents(task, names)],
    )


def prompt(run: Run, template: str, title: str, attached: Iterable[Attachment] = (), **values: Any) -> str:
    task, state = run.task, run.task.state
    failed = task.recall("last_error")
    shared = {
        "title": title[:1].upper() + title[1:],
        "number": task.number,
        "task_title": state.title,
        "folder": folder(task),
        "attached": list(attached),
        "note": state.note,
        "revising": state.revising,
        "own_lines": [line for lines in task.recall("edits").values() for line in lines if line][:100],
        "last_error": failed.get("message") if failed.get("steps") == state.steps else None,
        "checks": run.settings.commands.checks,
        "tolerated": state.tolerated,
    }
    return prompts.render(f"laps/{template}", **shared | values)


def lap_of(step: Step) -> str:
    return step.lap or step.name
