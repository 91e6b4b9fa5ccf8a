"""Ending a step: its documents, its state and its commit."""

from collections.abc import Mapping

from vibe_racer.errors import Halt
from vibe_racer.git import commits, snapshots
from vibe_racer.git.repo import PLAIN_DIFF, literal
from vibe_racer.laps import hooks
from vibe_racer.laps.run import NeedsOperator, Run
from vibe_racer.tasks import brief, committing, workspace
from vibe_racer.tasks.state import FILE
from vibe_racer.tasks.task import BRIEF


def conclude(run: Run, what: str, documents: Mapping[str, str | None] | None = None) -> None:
    run.task.transact(documents or {}, what)
    pay_debt(run)
    for name, text in (documents or {}).items():
        if text:
            run.show(name, text)


def _passes_hooks(run: Run) -> bool:
    task = run.task
    if task.state.stage == "dropped":
        run.say("info", "The work is being put away as it is, without the project's commit hooks.")
        return True
    try:
        failure = hooks.pre_commit(run)
        said = f"The pre-commit hook failed:\n{failure.output}\n{hooks.HINT}" if failure else ""
    except NeedsOperator as need:
        said = f"The commit hooks cannot run. {need}"
    if said and task.state.stage == "done":
        raise Halt(f"{said}\nFix that in {task.worktree}; the task's last commit waits for it.")
    if said:
        run.say("warning", f"{said}\nSo the code stays in the worktree, uncommitted, for the next step.")
        run.repo.run("reset", "--quiet", "--", ".", f":(exclude,literal){task.plan_dir}")
    return not said


def _write_brief(run: Run, code_changed: bool) -> None:
    task = run.task
    if code_changed or not task.recall("changed"):
        paths = workspace.scope(task, run.repo, run.repo.run("write-tree")).paths
        task.keep("changed", paths=paths)
        if paths:
            run.show("changed files", brief.changed_files(paths))
    text = brief.render(task, task.recall("changed")["paths"])
    task.write(BRIEF, text)
    run.show("run brief", text)
    run.show("cost", brief.cost(task.state))


def pay_debt(run: Run) -> None:
    """Make the commit that is owed. If it is blocked it stays owed, and the next drive tries it first."""
    task = run.task
    if not (what := task.recall("pending").get("commit")):
        return
    commits.require_settled(run.repo, task.branch)
    message = committing.message(task, what)
    has_code = bool(hooks.stage_code(run)) and _passes_hooks(run)
    with_hooks = has_code and task.state.stage != "dropped"
    _write_brief(run, has_code)
    snapshots.stage_folder(run.repo, task.plan_dir)
    if has_code or not run.repo.succeeds("diff", "--cached", "--quiet"):
        commits.require_no_secrets(run.repo)
        commits.commit(run.repo, hooks.checked_message(run, message) if with_hooks else message)
    task.forget("pending")
    run.hooks_passed = False
    if with_hooks:
        hooks.post_commit(run)


def operator_edits(run: Run, *, ticks_too: bool = False) -> None:
    """Commit what the operator changed, apart from the agent's work. Mere ticks go with the next commit."""
    folder = run.task.plan_dir
    entries = run.repo.names("status", "--porcelain", "-z", "--untracked-files=normal")
    if not ticks_too and entries and all(entry.startswith(f" M {folder}/") for entry in entries):
        documents = (literal(folder), f":(exclude,literal){folder}/{FILE}")
        entries = run.repo.names("diff", "-U0", r"-I\[[ xX]*\]", *PLAIN_DIFF, "--", *documents)
    if entries:
        conclude(run, "operator edits")
