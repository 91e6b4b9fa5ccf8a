"""Going back to an earlier pit stop, in a new commit, so that nothing becomes unreachable."""

from contextlib import suppress
from functools import partial

from vibe_racer.circuits.steps import OPERATOR, PitStop, Step
from vibe_racer.errors import Problem
from vibe_racer.git import commits, history, merging, peek, trees
from vibe_racer.git import files as git_files
from vibe_racer.git.repo import Repo
from vibe_racer.laps import writing
from vibe_racer.laps.outcomes import Advance
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.tasks import notes, session_records, state_file, transitions, work_records
from vibe_racer.tasks.records import ChangedFiles
from vibe_racer.tasks.state import State
from vibe_racer.tasks.task import Documents, Task
from vibe_racer.workspace import leftovers
from vibe_racer.workspace.worktree import Worktree
from vibe_racer.yaml_files import suggestion

_OUTDATED = (
    ChangedFiles,
    notes.Answered,
    session_records.Thread,
    work_records.EarlierReport,
    work_records.LastChecks,
    work_records.LastGoodChecks,
    work_records.SeatConversation,
)


def _passed(task: Task) -> list[Step]:
    names = task.circuit.names
    stage = task.state.stage_on_track
    return task.circuit.track[: names.index(stage)] if stage in names else task.circuit.track


def earlier_stops(task: Task) -> list[str]:
    stops = [step for step in _passed(task) if isinstance(step, PitStop)]
    # A trivial task skipped some. Without a worktree, that shows only once it has been rebuilt.
    return [stop.name for stop in stops if task.place == "branch" or task.has(stop.file)]


def _check(task: Task, stage: str) -> None:
    names = earlier_stops(task)
    if stage not in names:
        raise Problem(
            f"Task {task.number} cannot go back to '{stage}'.{suggestion(stage, names)} "
            f"Its earlier pit stops: {', '.join(names) or 'none'}."
        )


def _last_rest_at(worktree: Worktree, stage: str) -> tuple[str, State] | None:
    """The newest commit at which the task stood at `stage`, and its state then."""
    task = worktree.task
    revisions = history.changes_of_folder(worktree.repo, task.plan_dir)
    blobs = peek.read_blobs(
        task.project.top, [f"{commit}:{task.plan_dir}/{state_file.FILE}" for commit in revisions]
    )
    for revision, blob in zip(revisions, blobs, strict=True):
        if blob and stage.encode() in blob:
            with suppress(Problem):  # someone once committed a broken file
                state = state_file.parse(blob.decode(errors="replace"), revision)
                if state.stage == stage:
                    return revision, state
    return None


def _without_own_changes(worktree: Worktree, since: str) -> tuple[str, list[str]]:
    """The task as it was at `since`, with all that was merged in later; and the paths to take from that."""
    task = worktree.task
    repo = worktree.repo
    checkout = Repo(task.project.top)
    bases = peek.with_upstream(checkout.top, task.base_branch)
    # A rebase or a fast-forward brings the base in without a merge commit.
    last_merged = peek.merge_base(checkout.top, task.branch, *bases) if bases else None
    others = [*history.merged_in(repo, since), *filter(None, [last_merged])]
    target = since
    conflicts: set[str] = set()
    for other in others:
        if peek.is_ancestor(checkout.top, target, other):
            target = other
        elif not peek.is_ancestor(checkout.top, other, target):
            merging.require_possible()
            merge = merging.merge(checkout, target, other)
            target = trees.as_commit(repo, merge.tree, [target, other], "The task without its later work")
            conflicts.update(merge.conflicts)
    code = worktree.code()
    own = history.paths_changed_by(repo, history.commits_between(repo, [since, *others], "HEAD"))
    own |= set(trees.changed_paths(repo, worktree.code_of("HEAD"), code))
    if stuck := sorted(own & conflicts):
        raise Problem(
            f"Task {task.number} cannot go back cleanly, so nothing was changed. Its own changes and those "
            f"that were merged in cannot be told apart in: {', '.join(stuck[:10])}. Undo them by hand, or "
            "go back to a pit stop before the code was written."
        )
    differing = trees.changed_paths(repo, code, worktree.code_of(target))
    return target, [path for path in differing if path not in conflicts]


def _documents(task: Task, stage: str, *, keeps_code: bool) -> Documents:
    """Those of later laps go, and the others stay as they are now."""
    track = task.circuit.track
    kept = {name for step in track[: task.circuit.names.index(stage) + 1] for name in step.documents}
    later = {OPERATOR, *(name for step in track for name in step.files)} - kept
    documents: dict[str, str | None] = dict.fromkeys(filter(task.has, sorted(later)))
    for name in filter(task.has, sorted(kept)):
        documents[name] = (
            task.read(name) if keeps_code else writing.before_any_milestone(task, name, task.read(name))
        )
    return documents


def rewind(found: Task, stage: str, seams: Seams) -> tuple[Task, str]:
    """Returns the task, and the commit that holds everything that was abandoned."""
    with holding(found, seams, partial(_check, stage=stage)) as engine:
        task = engine.task
        worktree = engine.worktree
        commits.require_settled(worktree.repo, task.branch)
        keeps_code = any(step.changes_code for step in task.circuit.earlier(stage))
        rest = _last_rest_at(worktree, stage)
        since = rest[0] if rest else None
        if not keeps_code:
            since = task.state.base.commit
        leftovers.sort_out(worktree, engine.log)
        source, paths = _without_own_changes(worktree, since) if since else ("HEAD", [])
        documents = _documents(task, stage, keeps_code=keeps_code)
        if complaint := engine.committer.hooks.pre_commit():
            raise Problem(
                f"{task.worktree} holds work that the pre-commit hook refuses. Commit or remove it first.\n"
                f"{complaint.output}"
            )
        engine.committer.commit_edits(ticks_too=True)
        abandoned = worktree.repo.head
        git_files.restore(worktree.repo, source, paths)
        task.apply(transitions.rewound, stage, rest[1] if rest else task.state, keeps_code=keeps_code)
        for kind in _OUTDATED:
            task.records.delete(kind)
        task.note(f"rewound to {stage}; what was abandoned is in commit {abandoned[:12]}")
        engine.apply(Advance(f"rewind to {stage}", documents, to=stage))
        return task, abandoned
