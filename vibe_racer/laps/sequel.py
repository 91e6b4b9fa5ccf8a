"""`--resume-from`: a new task that starts from an earlier one's outputs and code."""

from pathlib import Path
from tempfile import TemporaryDirectory

from vibe_racer.circuits import catalog
from vibe_racer.circuits.schema import OBJECTIVE, Circuit
from vibe_racer.documents import objective
from vibe_racer.errors import Problem
from vibe_racer.git import peek, worktrees
from vibe_racer.git.repo import Repo
from vibe_racer.git.snapshots import Snapshots
from vibe_racer.laps import commit
from vibe_racer.laps.run import Listener, holding
from vibe_racer.tasks import creation, workspace
from vibe_racer.tasks.task import Task


def _tree_of(earlier: Task) -> str:
    """With its uncommitted work, and without touching it."""
    if not worktrees.is_populated(earlier.worktree):
        return peek.commit_of(earlier.project.top, earlier.branch) or earlier.project.base_branch
    with TemporaryDirectory() as folder:
        return Snapshots(workspace.repo(earlier), Path(folder, "index"), earlier.plan_dir).take()


def _circuit_for(earlier: Task, name: str | None, phase: str) -> tuple[str, str | None, Circuit]:
    own = (earlier.state.circuit, earlier.state.circuit_definition)
    for choice in [(name, catalog.pin(earlier.project.root, name))] if name else [own, ("deep", None)]:
        circuit = catalog.load(*choice)
        if any(step.phase == phase for step in circuit.steps):
            return *choice, circuit
    phases = ", ".join(dict.fromkeys(step.phase for step in circuit.steps if step.phase)) or "none"
    raise Problem(f"The circuit {name} has no stage '{phase}'. It has: {phases}.")


def create(earlier: Task, title: str, text: str, name: str | None, phase: str, listener: Listener) -> Task:
    project, tree = earlier.project, _tree_of(earlier)
    name, definition, circuit = _circuit_for(earlier, name, phase)
    index, first = next((n, step) for n, step in enumerate(circuit.track) if step.phase == phase)
    reviews = [step for step in circuit.track if step.kind == "review"] if phase == "fixing" else []
    wanted = [OBJECTIVE, *(file for step in (*circuit.track[:index], *reviews) for file in step.files)]
    blobs = peek.read_blobs(project.top, [f"{tree}:{earlier.plan_dir}/{file}" for file in wanted])
    documents = {
        file: blob.decode(errors="replace") for file, blob in zip(wanted, blobs, strict=True) if blob
    }
    reviewed = next((step.name for step in reviews if step.files[0] in documents), None)
    background = f"{text}\n\nThis continues task {earlier.number}, which had this objective:\n\n"
    background += documents.get(OBJECTIVE, "")
    documents[OBJECTIVE] = objective.compose(title, background, ticked=True)
    base = earlier.state.base_branch or project.base_branch
    start = peek.ask(project.top, "merge-base", workspace.start_point(earlier, base), earlier.branch)
    task = creation.create(
        project,
        title,
        documents,
        name,
        base,
        start,
        stage=first.name,
        circuit_definition=definition,
        circuit_reason=f"resumed from task {earlier.number} at {phase}",
        sent_back_by=reviewed,
        checks={},  # a failure is now the inherited work's, and no baseline
        tolerated=earlier.state.tolerated,
    )
    with holding(task, listener) as run:
        if start:
            _bring_code(run.repo, tree, project.plans_in_repo)
        task.record(f"took over the work of task {earlier.number}")
        commit.conclude(run, f"the work of task {earlier.number}")
    return task


def _bring_code(repo: Repo, tree: str, plans: str) -> None:
    outside_plans = (".", f":(exclude,literal){plans}")
    if repo.run("diff", "--name-only", "HEAD", tree, "--", *outside_plans):
        repo.run("restore", f"--source={tree}", "--staged", "--worktree", "--", *outside_plans)
