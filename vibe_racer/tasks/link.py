"""`plans/NNNN_slug` in the user's checkout: a link to the task's folder in its worktree."""

import re

from vibe_racer import files
from vibe_racer.tasks.task import Folder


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
