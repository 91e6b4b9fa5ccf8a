"""`fasten`: a read-only search for dead code, whose findings become a task."""

from datetime import date

from pydantic import BaseModel, Field, ValidationError

from vibe_racer import prompts, secrets
from vibe_racer.circuits.schema import OBJECTIVE
from vibe_racer.documents import objective
from vibe_racer.errors import Problem
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import briefing, conversation, transitions
from vibe_racer.laps.conversation import Talk
from vibe_racer.laps.oversight import Terms
from vibe_racer.laps.run import Listener, Run, holding
from vibe_racer.tasks import creation, discovery, workspace
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.task import Task
from vibe_racer.text import escaped, plural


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


def _search(run: Run) -> Findings:
    system = briefing.system(run.task, "engineer", [], shell=False)
    prompt = prompts.render("laps/fasten", plans=run.settings.plans_dir)
    talk = Talk(
        "dead code search", "fasten", None, Rights("nothing"), system, prompt, Findings.model_json_schema()
    )
    try:
        return Findings.model_validate(
            conversation.session(run, talk, Terms("none", shell=False))[0].structured
        )
    except ValidationError:
        raise Problem("The search ended without a readable report, so no task was made.") from None


def fasten(project: Project, force: bool, listener: Listener) -> Task | None:
    for other in discovery.all_tasks(project):
        if isinstance(other, Task) and other.name[5:].startswith("fasten-") and not (other.is_over or force):
            raise Problem(
                f"The fasten task {other.number} is still active. Finish or drop it, or use --force."
            )
    title = f"fasten-{date.today()}"
    # The search needs a worktree of the base, so the task is made first and taken back if it stays empty.
    task = creation.create(
        project, title, {OBJECTIVE: objective.compose(title, None, ticked=False)}, trivial=True
    )
    is_kept = False
    try:
        with holding(task, listener) as run:
            found = _search(run)
            if is_kept := bool(found.safe_to_delete or found.needs_review):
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
                text = "# Objective\n" + "".join(
                    f"\n## {name}\n\n{body}\n" for name, body in sections.items()
                )
                task.record("dead code search")
                transitions.move(run, "need_objective", "dead code search", {OBJECTIVE: secrets.mask(text)})
    finally:
        if not is_kept:
            workspace.discard(task)
    return task if is_kept else None
