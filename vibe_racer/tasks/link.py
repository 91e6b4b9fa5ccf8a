"""`plans/NNNN_slug` in the user's checkout: a link to the task's folder in its worktree."""

import re
from pathlib import Path

from vibe_racer import files
from vibe_racer.git import peek
from vibe_racer.tasks.task import Folder, Task


def _hide_links(task: Folder) -> None:
    """git ignores the links, but not the real folders that a merge puts in their place."""
    exclude = task.project.common_dir / "info" / "exclude"
    pattern = "/" + re.sub(r"([*?\[\\])", r"\\\1", task.project.plans_in_repo) + "/[0-9][0-9][0-9][0-9]_*"
    text = files.read_text(exclude) if exclude.exists() else ""
    if pattern not in text.splitlines():
        files.write_text(
            exclude, text + ("" if text.endswith("\n") or not text else "\n") + f"{pattern}\n!{pattern}/\n"
        )


def restore(task: Folder) -> None:
    target = task.worktree / task.plan_dir
    if task.link.is_symlink() and task.link.readlink() != target:
        task.link.unlink()
    if not task.link.is_symlink() and not task.link.exists():
        _hide_links(task)
        task.link.parent.mkdir(parents=True, exist_ok=True)
        task.link.symlink_to(target)


def remove(task: Folder) -> None:
    if task.link.is_symlink():
        task.link.unlink()


def leads_elsewhere(task: Folder) -> Path | None:
    """In a copy of a project, the original's folder, to which the copied link still leads."""
    if not task.link.is_symlink():
        return None
    target = task.link.readlink()
    is_foreign = (
        target.is_relative_to(task.project.worktrees.parent) and target != task.worktree / task.plan_dir
    )
    return target if is_foreign and target.is_dir() else None


def copy_warnings(tasks: list[Task]) -> list[str]:
    """What was typed through such a link landed in the original's task."""
    return [
        f"This project is a copy, and {task.link} still led to the original's task, in {original}. "
        "Whatever was typed through that link is there, and the next drive here takes it over. "
        "If it was meant for this copy alone, undo it in the original."
        for task in tasks
        if task.place == "branch" and (original := leads_elsewhere(task))
    ]


def stale_copy_warnings(tasks: list[Task]) -> list[str]:
    """Where the operator edited the checkout's tracked copy of a task that lives in a worktree."""
    live = [task for task in tasks if task.place == "worktree" and not task.is_over]
    doubled = [task for task in live if task.link.is_dir() and not task.link.is_symlink()]
    if not doubled:
        return []
    top = doubled[0].project.top
    edited = peek.edited_files(top, [task.plan_dir for task in doubled])
    return [
        f"You edited {top / path}, which is a stale copy. Undo that, and make the edit in "
        f"the live file: {task.worktree / path}"
        for task in doubled
        for path in edited
        if path.startswith(f"{task.plan_dir}/")
        and (top / path).stat().st_mtime > (task.worktree / ".git").stat().st_mtime
    ]
