"""Sending a task back to the lap that answers for what the operator's notes are about."""

from vibe_racer.circuits.steps import PitStop, Step
from vibe_racer.documents import markers
from vibe_racer.documents.scan import box_in
from vibe_racer.engine.apply import apply
from vibe_racer.engine.commit import Committer
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance
from vibe_racer.tasks import delivering, inbox, landings, revising, transitions
from vibe_racer.tasks.work_records import OperatorLines
from vibe_racer.workspace import syncing
from vibe_racer.workspace.worktree import Worktree

_HAS_LANDED = (
    "(The task's earlier work has landed. A commit subject and description now cover only what is new.)"
)


def _own_lines(worktree: Worktree, name: str) -> list[str]:
    """What the operator has written in a document since a lap's last commit."""
    committed = {line.strip() for line in worktree.committed(name).splitlines()}
    lines = [line.strip() for line in worktree.task.read(name).removeprefix("\ufeff").splitlines()]

    def is_marker(line: str) -> bool:
        box = box_in(line, 0)
        return box is not None and markers.is_marker(box)

    return [line for line in lines if line not in committed and not is_marker(line)]


def _send_back(context: Context, committer: Committer, author: Step, feedback: str) -> None:
    task = context.task
    names = [*author.files, *(task.step.documents if isinstance(task.step, PitStop) else [])]
    task.records.save(OperatorLines({name: _own_lines(context.worktree, name) for name in names}))
    is_about_code = author is revising.builder(task)
    if task.state.stage == "done":
        task.apply(transitions.reopened)
    committer.commit_edits(ticks_too=True)
    is_another_pass = task.state.position.pause_kind in ("verdict", "expectations")
    task.apply(transitions.next_pass if is_another_pass else transitions.restarted, author.name)
    has_landed = is_about_code and landings.last(task) is not None
    task.apply(transitions.revision_requested, f"{feedback}\n\n{_HAS_LANDED}" if has_landed else feedback)
    if is_about_code:
        task.apply(transitions.work_resumed)
    if has_landed:
        task.apply(delivering.followed_up_after_landing)
        task.apply(delivering.sync_requested, syncing.BASE)  # so that only the new work counts as the task's
    task.note(f"the operator sent it back: {feedback}")
    apply(task, Advance(to=author.name), context.pass_limit, committer)


def take_notes(context: Context, committer: Committer) -> bool:
    """Whether notes were waiting that no lap still to come could take, so that the task has gone back."""
    task = context.task
    notes = inbox.waiting(task)
    author = revising.author_for(task, notes)
    if author is None:
        return False
    _send_back(context, committer, author, "\n\n".join(note.text for note in notes))
    inbox.remove(task, notes)
    return True
