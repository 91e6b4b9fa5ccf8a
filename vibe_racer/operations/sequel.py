"""`--resume-from`: a new task that starts from an earlier one's outputs and code."""

from dataclasses import replace

from vibe_racer.circuits import catalog
from vibe_racer.circuits.steps import OBJECTIVE, ReviewStep
from vibe_racer.documents import markers, objective
from vibe_racer.errors import Problem
from vibe_racer.git import files as git_files
from vibe_racer.git import peek, trees, worktrees
from vibe_racer.laps.outcomes import Advance
from vibe_racer.operations import attach, create
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.tasks import attachments, transitions
from vibe_racer.tasks.state import CircuitChoice
from vibe_racer.tasks.task import Task
from vibe_racer.workspace import lifecycle
from vibe_racer.workspace.worktree import Worktree


def _circuit_for(earlier: Task, name: str | None, phase: str) -> CircuitChoice:
    choices = [earlier.state.choice, CircuitChoice("deep")]
    if name:
        choices = [create.circuit_named(earlier.project, name)]
    for choice in choices:
        phases = [step.phase for step in catalog.load(choice.name, choice.definition).steps if step.phase]
        if phase in phases:
            return replace(choice, reason=f"resumed from task {earlier.number} at {phase}")
    known = ", ".join(dict.fromkeys(phases)) or "none"
    raise Problem(f"The circuit {name} has no stage '{phase}'. It has: {known}.")


def _work_of(earlier: Task, names: list[str]) -> tuple[str, dict[str, str]]:
    """Its code and those of its documents that it has, with what is uncommitted. It is not touched."""
    project = earlier.project
    if worktrees.is_populated(earlier.worktree):
        return Worktree(earlier, tag="").code(), {
            name: earlier.read(name) for name in filter(earlier.has, names)
        }
    revision = peek.commit_of(project.top, earlier.branch) or project.base_branch
    blobs = peek.read_blobs(project.top, [f"{revision}:{earlier.plan_dir}/{name}" for name in names])
    return revision, {
        name: blob.decode(errors="replace") for name, blob in zip(names, blobs, strict=True) if blob
    }


def create_sequel(
    earlier: Task, title: str, text: str, circuit_name: str | None, phase: str, seams: Seams
) -> Task:
    project = earlier.project
    base = earlier.base_branch
    state = create.first_state(title, _circuit_for(earlier, circuit_name, phase), base)
    track = state.circuit.track
    index = next(index for index, step in enumerate(track) if step.phase == phase)
    reviews = state.circuit.of_kind(ReviewStep) if phase == "fixing" else []
    code, documents = _work_of(
        earlier, [name for step in (*track[:index], *reviews) for name in step.documents]
    )
    background = f"{text}\n\nThis continues task {earlier.number}, which had this objective:\n\n"
    background += markers.without_completion(documents.get(OBJECTIVE, ""))
    documents[OBJECTIVE] = objective.compose(title, background, ticked=True)
    start = peek.merge_base(project.top, lifecycle.start_point(project, base), earlier.branch)
    state = transitions.moved(state, track[index].name)
    state = transitions.sent_back_by(
        state, next((step.name for step in reviews if step.files[0] in documents), None)
    )
    # No baseline is taken first: it is looked at when a check fails.
    state = transitions.checked(state, {}, earlier.state.evidence.tolerated)
    if start:
        state = transitions.based(state, base, start, None)
    uploads = attach.read(attachments.kept(earlier))
    with holding(create.create(project, state, documents, uploads), seams) as engine:
        worktree = engine.worktree
        if start:
            paths = trees.changed_paths(worktree.repo, worktree.code_of(start), worktree.code_of(code))
            git_files.restore(worktree.repo, code, paths)
        engine.task.note(f"took over the work of task {earlier.number}")
        engine.apply(Advance(f"the work of task {earlier.number}", to=state.stage))
        return engine.task
