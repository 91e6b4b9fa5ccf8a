"""New files in the worktree that are no part of the work: they stay there, and out of commits."""

import os

from vibe_racer.evidence import leftovers
from vibe_racer.git import files as git_files
from vibe_racer.sandbox.placeholders import PLACEHOLDERS
from vibe_racer.tasks import transitions
from vibe_racer.tasks.records import LeftOut
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.text import one_line
from vibe_racer.workspace import excludes
from vibe_racer.workspace.worktree import Worktree

_LEFT_OUT = "Left out of the commit"


def leave_out(worktree: Worktree, reasons: dict[str, str], log: TaskLog) -> None:
    """Keep these paths out of every commit from now on, and say so."""
    if not reasons:
        return
    task = worktree.task
    known = task.records.load(LeftOut) or LeftOut({})
    task.records.save(LeftOut(known.reasons | reasons))
    excludes.write(task, worktree.repo)
    log.say("warning", f"{_in_words(reasons)} To commit one: `git add -f` in {worktree.path}")


def sort_out(worktree: Worktree, log: TaskLog) -> None:
    """Leave out build output, virtualenvs and very large files, before git spends time on them."""
    new_files = []
    reasons = {}
    for entry in git_files.untracked(worktree.repo):
        path = worktree.path / entry
        if entry.endswith("/"):  # git would record a pointer to it, and not its files
            reasons[entry] = "a repository of its own"
        elif entry.startswith(f"{worktree.task.plan_dir}/"):
            continue
        elif {path.name, path.parent.name} & set(PLACEHOLDERS) and path.is_file() and not path.stat().st_size:
            path.unlink()  # a sandbox that was killed leaves its mount points
        else:
            new_files.append(entry)
    leave_out(worktree, reasons | leftovers.left_out(worktree.path, new_files), log)


def note_as_risk(worktree: Worktree) -> None:
    """For the brief: what was left out, is still there, and has not been committed since."""
    task = worktree.task
    record = task.records.load(LeftOut)
    if not record:
        return
    ignored = tuple(git_files.ignored(worktree.repo))
    reasons = {
        path: reason
        for path, reason in record.reasons.items()
        if os.path.lexists(worktree.path / path) and path.startswith(ignored)
    }
    task.apply(transitions.without_risks, _LEFT_OUT)
    if reasons:
        task.apply(transitions.with_risks, [_in_words(reasons)])


def _in_words(reasons: dict[str, str]) -> str:
    listed = one_line(", ".join(f"{path} ({reason})" for path, reason in reasons.items()), 600)
    return f"{_LEFT_OUT}: {listed}."


def besides_the_commit(worktree: Worktree) -> list[str]:
    """What the worktree has that a fresh clone would lack: ignored files, and changes in submodules."""
    ignored = git_files.ignored(worktree.repo)
    in_submodules = [f"{path}/ (a submodule)" for path in git_files.dirty_submodules(worktree.repo)]
    return sorted(entry for entry in ignored if "__pycache__/" not in entry) + in_submodules
