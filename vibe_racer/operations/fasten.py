"""`fasten`: a read-only search for dead code, whose findings become a task."""

from datetime import date

from pydantic import BaseModel, Field, ValidationError

from vibe_racer import prompts, secrets
from vibe_racer.circuits import catalog
from vibe_racer.circuits.steps import OBJECTIVE, START
from vibe_racer.documents import objective
from vibe_racer.engine.loop import Engine
from vibe_racer.errors import Problem
from vibe_racer.guard.policy import Rights
from vibe_racer.laps.outcomes import Advance
from vibe_racer.operations import create
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.sessions.assignment import Assignment
from vibe_racer.tasks import discovery, transitions
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import AllowedChanges
from vibe_racer.text import escaped, plural
from vibe_racer.workspace import removal

_NAME = "dead code search"


class Item(BaseModel):
    location: str = Field(description="file:line")
    what: str
    evidence: str = Field(description="Why it appears dead and, if in doubt, what to check")


class Findings(BaseModel):
    safe_to_delete: list[Item]
    needs_review: list[Item]


def _table(items: list[Item]) -> str:
    rows = [f"| {escaped(i.location)} | {escaped(i.what)} | {escaped(i.evidence)} |" for i in items]
    return "\n".join(["| Where | What | Evidence |", "|---|---|---|", *rows]) if rows else "Nothing."


def _search(engine: Engine) -> Findings:
    system = engine.context.briefing.system("engineer", [], shell=False)
    prompt = prompts.render("laps/fasten", plans=engine.task.project.settings.plans_dir)
    schema = Findings.model_json_schema()
    assignment = Assignment(_NAME, "fasten", None, Rights("nothing"), system, prompt, schema=schema)
    answer = engine.context.sessions.ask(assignment, AllowedChanges())
    try:
        return Findings.model_validate(answer.result.structured)
    except ValidationError:
        raise Problem("The search ended without a readable report, so no task was made.") from None


def _as_objective(found: Findings) -> str:
    summary = (
        f"Remove dead code: {plural(len(found.safe_to_delete), 'item')} safe to delete, and "
        f"{len(found.needs_review)} to review.\n\n"
        "Everything left in either table will be removed. Check each row that needs review, "
        "delete the rows for whatever should stay, then tick the box."
    )
    sections = {
        "Summary": summary,
        "Safe to Delete": _table(found.safe_to_delete),
        "Needs Review": _table(found.needs_review),
    }
    return secrets.mask(
        "# Objective\n" + "".join(f"\n## {name}\n\n{body}\n" for name, body in sections.items())
    )


def _require_none_active(project: Project) -> None:
    for other in discovery.all_tasks(project):
        if isinstance(other, Task) and other.name[5:].startswith("fasten-") and not other.is_over:
            raise Problem(
                f"The fasten task {other.number} is still active. Finish or drop it, or use --force."
            )


def fasten(project: Project, seams: Seams, *, force: bool) -> Task | None:
    """The new task, or None when nothing was found."""
    if not force:
        _require_none_active(project)
    title = f"fasten-{date.today()}"
    state = transitions.found_trivial(create.first_state(title, create.circuit_named(project, catalog.RACE)))
    # The search needs a worktree of the base, so the task is made first and taken back if it stays empty.
    draft = create.create(project, state, {OBJECTIVE: objective.compose(title, None, ticked=False)})
    task = None
    try:
        with holding(draft, seams) as engine:
            found = _search(engine)
            if found.safe_to_delete or found.needs_review:
                task = engine.task
                task.note(_NAME)
                engine.apply(Advance(_NAME, {OBJECTIVE: _as_objective(found)}, to=START.name))
    finally:
        if task is None:
            removal.take_back(draft)
    return task
