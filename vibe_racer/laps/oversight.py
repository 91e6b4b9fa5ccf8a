"""The check after each session or command. It needs no sandbox, and a journal carries it over a crash."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from vibe_racer.documents import markers, questions
from vibe_racer.documents.table import TableError, read_table, reconcile
from vibe_racer.errors import Problem
from vibe_racer.git import snapshots
from vibe_racer.git.snapshots import ABSENT, LINK, Change
from vibe_racer.guard.sandbox import PLACEHOLDERS
from vibe_racer.laps.run import Run
from vibe_racer.tasks.task import BRIEF, OPERATOR, PLAYBOOK, Task
from vibe_racer.text import one_line


@dataclass(frozen=True)
class Terms:
    code: Literal["any", "existing", "none"]
    """What may change outside the task's folder. A formatter among the checks changes existing files."""
    documents: list[str] | None = None
    """The circuit's documents that may be created. None closes the task's folder altogether."""
    shell: bool = True
    row: str | None = None
    questions: str | None = None
    frozen: list[str] = field(default_factory=list)


@dataclass
class Watch:
    changed: list[str] = field(default_factory=list)
    undone: list[str] = field(default_factory=list)


def _is_permitted(task: Task, terms: Terms, change: Change) -> bool:
    path = change.path
    if path.startswith(f"{task.project.plans_in_repo}/") and path.lower().endswith("/state.yml"):
        return False
    if not f"{path}/".startswith(f"{task.plan_dir}/"):
        # With no shell the guard has judged every write, so a change out here is the operator's own.
        return (
            not terms.shell or terms.code == "any" or (terms.code == "existing" and change.old_mode != ABSENT)
        )
    name = path.removeprefix(f"{task.plan_dir}/")
    if terms.documents is None:
        return not terms.shell
    if change.new_mode in (ABSENT, LINK) or name in (BRIEF, OPERATOR, *terms.frozen):
        return False
    of_other_laps = {file for step in task.circuit.track for file in step.files} - set(terms.documents)
    return not (change.old_mode == ABSENT and name in of_other_laps)


def _mend_document(run: Run, terms: Terms, change: Change, watch: Watch) -> Problem | None:
    task, name = run.task, Path(change.path).name
    before = (
        ""
        if change.old_mode == ABSENT
        else run.repo.raw("cat-file", "blob", change.old_blob).decode(errors="replace")
    )
    after, fault = "", None
    try:
        text = after = task.read(name)
        if name == terms.questions:
            text = questions.keep_answers(before, text)
        if name == PLAYBOOK and name not in (terms.documents or []):
            text, undone = reconcile(read_table(before, name), read_table(text, task.shown(name)), terms.row)
            watch.undone += undone
    except Problem as problem:
        text, fault = before, Problem(f"{problem} The session's edit of that file was undone.")
        watch.undone.append(
            f"left {name} unreadable" if isinstance(problem, TableError) else f"spoilt {name}"
        )
    if (unticked := markers.untick_new(before, text)) != text:
        watch.undone.append(f"ticked the operator's box in {name}")
    if unticked != after:
        task.write(name, unticked)
    return fault


def _clear_litter(run: Run, watch: Watch) -> None:
    task = run.task
    for entry in run.snapshots.repo.names("ls-files", "-z", "--others", "--exclude-standard"):
        path = task.worktree / entry
        if set(PLACEHOLDERS) & {path.name, path.parent.name} and not path.lstat().st_size and path.is_file():
            path.unlink()
        elif entry.endswith("/"):  # git would record a pointer to this repository, and not its files
            shutil.move(path / ".git", task.private / f"nested-{time.time_ns()}.git")
            watch.undone.append(f"made {entry} a repository")


def _restore_git(run: Run, head: str, watch: Watch) -> None:
    git_dir, branch = run.repo.git_dir, f"refs/heads/{run.task.branch}"
    if run.repo.run("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split() != [head, branch]:
        run.repo.run("symbolic-ref", "HEAD", branch)
        run.repo.run("update-ref", "-m", "vibe-racer: only the pipeline commits", branch, head)
        watch.undone.append("moved the task's branch")
    shutil.copy2(run.task.private / "before.index", draft := git_dir / "index.restored")
    draft.replace(git_dir / "index")


def _settle(run: Run, terms: Terms, before: str, watch: Watch) -> Problem | None:
    task = run.task
    if terms.shell:
        _clear_litter(run, watch)
    as_left = now = run.snapshots.take()
    for _ in range(5):  # putting a .gitignore back can bring more files to light
        changes = snapshots.changes(run.repo, before, now) if now != before else []
        if not (unwanted := [change for change in changes if not _is_permitted(task, terms, change)]):
            break
        run.snapshots.undo(unwanted)
        if terms.code != "existing":  # what the checks leave behind is no offence
            watch.undone += [f"changed {change.path}" for change in unwanted]
        _keep_patch(run, now, [change.path for change in unwanted])
        as_left = now = run.snapshots.take()
    watch.changed, reported = [change.path for change in changes], len(watch.undone)
    documents = [
        c for c in changes if c.path == f"{task.plan_dir}/{Path(c.path).name}" and c.path.endswith(".md")
    ]
    faults = [
        _mend_document(run, terms, change, watch) for change in documents if terms.documents is not None
    ]
    if len(watch.undone) > reported:
        _keep_patch(run, as_left, [change.path for change in documents])
    if watch.undone:
        run.say(
            "warning", f"Undone, as this step had no right to: it {one_line(', '.join(watch.undone), 600)}."
        )
    task.in_session = False
    task.save()
    task.forget("journal")
    return next(filter(None, faults), None)


def _keep_patch(run: Run, as_left: str, paths: list[str]) -> None:
    """Always, since the operator may have been at work in the worktree too."""
    patch = run.task.private / "undone" / f"{time.time_ns()}.patch"
    patch.parent.mkdir(exist_ok=True)
    patch.write_bytes(run.snapshots.patch(run.snapshots.take(), as_left))
    run.say("info", f"What was undone in {one_line(', '.join(paths), 100)} is kept in {patch}")


@contextmanager
def overseen(run: Run, terms: Terms) -> Iterator[Watch]:
    task, watch, head = run.task, Watch(), run.repo.head
    index_lock = run.repo.git_dir / "index.lock"
    was_locked = index_lock.exists()
    shutil.copy2(run.repo.git_dir / "index", task.private / "before.index")
    before = run.snapshots.take(afresh=True)
    task.keep("journal", terms=asdict(terms), before=before, head=head)
    task.in_session = True
    task.save()
    try:
        yield watch
    finally:
        if terms.shell:
            if not was_locked:
                index_lock.unlink(missing_ok=True)  # left by a command that we ended
            _restore_git(run, head, watch)
        fault = _settle(run, terms, before, watch)
    if fault:
        raise fault


def recover(run: Run) -> None:
    """Finish the check that a crash cut short."""
    if journal := run.task.recall("journal"):
        # If the operator has committed since, the code is theirs to judge.
        theirs = {"code": "any"} if run.repo.head != journal["head"] else {}
        if fault := _settle(run, Terms(**journal["terms"] | theirs), journal["before"], Watch()):
            run.say("warning", str(fault))
