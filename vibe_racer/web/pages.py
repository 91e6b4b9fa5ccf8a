"""The routes that only read. Starlette runs each in a thread, since they wait for git and for files."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from vibe_racer.errors import Problem
from vibe_racer.operations import attach, comments
from vibe_racer.tasks.task import Task
from vibe_racer.web import (
    activity,
    board,
    colours,
    creating,
    diffs,
    evidence,
    lookup,
    markdown,
    offers,
    papers,
    rendering,
    situation,
)
from vibe_racer.web.gate import MAX_BODY_BYTES
from vibe_racer.web.situation import Situation

_TABS = ("", "changes", "documents", "activity")


def root_of(request: Request) -> str:
    return str(request.scope["root_path"])


def task_of(request: Request) -> Task:
    return lookup.task(request.path_params["project"], request.path_params["task"])


def show_board(request: Request) -> Response:
    groups, problems = board.groups()
    return rendering.html("board.html", root=root_of(request), groups=groups, problems=problems)


def board_pulse(request: Request) -> Response:
    groups, problems = board.groups()
    html = rendering.text("groups.html", root=root_of(request), groups=groups, problems=problems)
    return JSONResponse({"html": html})


def show_new(request: Request) -> Response:
    projects, _ = lookup.all_projects()
    circuits = [option for project in projects for option in creating.circuits(project)]
    return rendering.html(
        "new.html",
        root=root_of(request),
        projects=projects,
        circuits=circuits,
        max_bytes=MAX_BODY_BYTES,
        max_each=attach.MAX_BYTES,
        max_files=attach.MAX_FILES,
    )


def _content(view: Situation, tab: str, only: str | None) -> dict[str, object]:
    """What the tab has to read. The first one has whatever the task's situation calls for."""
    task = view.task
    documents: list[papers.Paper] = []
    problems: list[str] = []
    diff = None
    if tab == "documents":
        documents, problems = papers.of_folder(task)
    elif not tab and view.desk:
        documents = papers.of_desk(task, view.desk)
    elif not tab and not task.state.ledger.spend:  # until a lap has run, there is nothing else to read
        try:
            documents = papers.of_objective(task)
        except Problem as problem:
            problems.append(str(problem))
    has_ended = task.state.stage == "done" and not view.is_moving
    shows_code = tab == "changes" or (not tab and (view.is_review or has_ended))
    if shows_code:
        try:
            diff = diffs.of(task, only)
        except Problem as problem:
            problems.append(str(problem))
    shows_activity = tab == "activity" or not (tab or view.desk or shows_code)
    return {
        "documents": documents,
        "problems": problems,
        "diff": diff,
        "evidence": evidence.of(task) if shows_code else None,
        "activity": activity.since(task) if shows_activity else None,
    }


def show_task(request: Request) -> Response:
    tab = request.path_params.get("tab", "")
    if tab not in _TABS:
        raise lookup.NotFound("A task has no such page.")
    view = situation.of(task_of(request))
    only = request.query_params.get("file") if tab else None
    return rendering.html(
        "task.html",
        root=root_of(request),
        view=view,
        tab=tab,
        offers=offers.of(view, shows_decision=not tab),
        comments=comments.collected(view.task),
        **_content(view, tab, only),
    )


def task_pulse(request: Request) -> Response:
    view = situation.of(task_of(request))
    news: dict[str, object] = {
        "mark": view.mark,
        "head": rendering.text("head.html", view=view),
        "is_deciding": view.desk is not None,
        "comments": rendering.text("comments.html", comments=comments.collected(view.task)),
        "reason": markdown.with_code(view.reason),
    }
    position = request.query_params.get("from", "")
    if position.isdecimal():
        piece = activity.since(view.task, int(position[:18]))
        news |= {"events": rendering.text("events.html", activity=piece), "end": piece.end}
    return JSONResponse(news)


def show_colours(request: Request) -> Response:
    return JSONResponse(colours.colour(request.query_params.getlist("key")))
