"""The morning view: each task's group, verdict, size and distance from its base."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, get_args

from vibe_racer.circuits import verdicts
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.git.standing import Standing, standings
from vibe_racer.operations import triage
from vibe_racer.tasks import discovery, landings, pull_request, readiness, status
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.pull_request import PullRequest
from vibe_racer.tasks.records import Halted
from vibe_racer.tasks.status import TaskStatus
from vibe_racer.tasks.store import Record
from vibe_racer.tasks.task import Broken, Task

Group = Literal["needs you", "ready to land", "running", "waiting", "finished"]
GROUPS: tuple[Group, ...] = get_args(Group)
_UNDONE = "It had landed, but that was reset or reverted, or its branch has had more code since"


@dataclass(frozen=True)
class KnownStandings(Record):
    """By the commits that they are about, so none is ever outdated."""

    FILE = "standings"
    by_commits: dict[str, Standing]


@dataclass(frozen=True)
class Row:
    task: Task | Broken
    status: TaskStatus
    group: Group
    standing: Standing
    """Of what is committed."""
    pull: PullRequest | None

    @property
    def title(self) -> str:
        return self.task.state.title if isinstance(self.task, Task) else self.task.name

    @property
    def verdict(self) -> str | None:
        return verdicts.first_word(self.task.state.review.verdict) if isinstance(self.task, Task) else None

    @property
    def cost_usd(self) -> float:
        return self.task.state.cost_usd if isinstance(self.task, Task) else 0

    @property
    def progress(self) -> str:
        return status.progress(self.task) if isinstance(self.task, Task) and not self.task.is_over else ""

    @property
    def has_landed(self) -> bool:
        """By `land`, a pull request, or a merge of the operator's own."""
        return isinstance(self.task, Task) and status.is_built(self.task.state) and self.standing.is_merged


def _measure(project: Project, base: str, tasks: dict[str, Task]) -> dict[str, Standing]:
    """`tasks` are by the tip of their branch."""
    at = peek.with_upstream(project.top, base)
    if not at:
        return dict.fromkeys(tasks, Standing())
    starts = {tip: task.state.base.commit for tip, task in tasks.items()}
    found = standings(project.top, starts, at[0], project.plans_in_repo)
    finished = [tip for tip, task in tasks.items() if status.is_built(task.state)]
    merged = {tip for tip in finished if found[tip].is_merged or landings.of_all_work(tasks[tip])}
    for upstream in at[1:] if finished else []:
        there = standings(project.top, dict.fromkeys(finished), upstream, project.plans_in_repo)
        merged |= {tip for tip in finished if there[tip].is_merged}
    return found | {tip: Standing(found[tip].size, is_merged=True) for tip in merged}


def _standings(project: Project, tasks: list[Task], *, are_all: bool) -> dict[str, Standing]:
    """By folder. A task without a branch is left out."""
    tips = peek.branch_tips(project.top)
    known = KnownStandings({})
    with suppress(Problem):
        known = project.records.load(KnownStandings) or known
    found = dict(known.by_commits)
    keys = {}
    unknown: dict[str, dict[str, Task]] = defaultdict(dict)
    for task in tasks:
        if tip := tips.get(task.branch):
            base = landings.base_of(task)
            keys[task.name] = f"{tip} {tips.get(base, base)} {tips.get(f'origin/{base}')} {task.state.stage}"
            if keys[task.name] not in found:
                unknown[base][tip] = task
    for base, by_tip in unknown.items():
        found |= {keys[by_tip[tip].name]: value for tip, value in _measure(project, base, by_tip).items()}
    if unknown and are_all:
        with suppress(Problem):
            project.records.save(KnownStandings({key: found[key] for key in keys.values() if key in found}))
    return {name: found[key] for name, key in keys.items() if key in found}


def _group(
    task: Task | Broken, rest: TaskStatus, standing: Standing | None, pull: PullRequest | None
) -> Group:
    if rest.kind == "running":
        return "running"
    if rest.kind in ("queued", "orphan"):
        return "waiting"
    if rest.kind == "ready":
        return "needs you" if task.records.has(Halted) else "waiting"
    if not isinstance(task, Task):
        return "needs you"
    is_with_github = pull is not None and pull.state == "open" and not pull.needs_operator
    if rest.kind != "over":
        return "waiting" if is_with_github and readiness.is_finished(task) else "needs you"
    if task.state.stage == "dropped" or standing is None or standing.is_merged:
        return "finished"
    if task.state.delivery.refusal or (pull and pull.needs_operator):
        return "needs you"
    return "waiting" if is_with_github else "ready to land"


def _with_pull_request(rest: TaskStatus, pull: PullRequest) -> TaskStatus:
    news = f"{pull.url}: {pull.waits_for}"
    if rest.kind == "over":
        return replace(rest, reason=news, command="")
    return replace(rest, notes=[news, *rest.notes])


def _row(task: Task | Broken, standing: Standing | None) -> Row:
    rest = status.of(task)
    pull = pull_request.of(task)
    group = _group(task, rest, standing, pull)
    if pull and pull.waits_for and group != "finished":
        rest = _with_pull_request(rest, pull)
    if isinstance(task, Task) and rest.kind == "over":
        if group == "ready to land" and task.state.delivery.landed:
            rest = replace(rest, reason=_UNDONE, command=f"vibe-racer land {task.number}")
        elif standing and standing.is_merged:
            rest = replace(rest, command="vibe-racer clean")
    return Row(task, rest, group, standing or Standing(is_merged=group == "finished"), pull)


def board(project: Project) -> list[Row]:
    tasks = discovery.all_tasks(project)
    for task in tasks:
        triage.relink(task)
    found = _standings(project, [task for task in tasks if isinstance(task, Task)], are_all=True)
    return [_row(task, found.get(task.name)) for task in tasks]


def row(task: Task) -> Row:
    """Unlike the board, it also asks whether the base still has a task that was cleaned."""
    if task.place == "archive" and not landings.last(task):
        rest = TaskStatus("over", _UNDONE, command=f"vibe-racer land {task.number}")
        return Row(task, rest, "ready to land", Standing(), None)
    return _row(task, _standings(task.project, [task], are_all=False).get(task.name))
