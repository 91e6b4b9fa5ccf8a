"""A task's commit messages, and the commits that hold nothing but its folder."""

from vibe_racer.git import commits, snapshots
from vibe_racer.git.repo import Repo
from vibe_racer.tasks.task import Folder
from vibe_racer.text import one_line


def message(task: Folder, what: str) -> str:
    settings = task.project.settings
    subject = settings.commit_subject.format(what=what, number=task.number)
    if what == "complete" and "commit_subject" not in settings.model_fields_set:
        subject = f"vibe-racer: task #{task.number} complete"
    return f"{one_line(subject)}\n\n{commits.TRAILER}: {task.name}\n"


def commit_folder(task: Folder, tree: Repo, what: str) -> None:
    snapshots.stage_folder(tree, task.plan_dir)
    commits.require_no_secrets(tree)
    commits.commit(tree, message(task, what))
