"""The routes behind the gate, and how a failure is answered."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from vibe_racer import bugs
from vibe_racer.errors import Problem
from vibe_racer.operations.holding import Seams
from vibe_racer.tasks.reporting import SILENT
from vibe_racer.web import inert, lookup, pages, posts, rendering
from vibe_racer.web.gate import Gate

_TASK = "/tasks/{project}/{task}"


def _status(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    if isinstance(error, lookup.NotFound):
        return 404
    return 409 if isinstance(error, Problem) else 500


def _failed(request: Request, error: Exception) -> Response:
    message = error.detail if isinstance(error, HTTPException) else bugs.describe(error)
    if request.method == "POST":
        return JSONResponse({"said": inert.shown(message)}, _status(error))
    return rendering.html("problem.html", _status(error), root=pages.root_of(request), message=message)


def build(seams: Seams | None = None) -> ASGIApp:
    routes = [
        Route("/", pages.show_board),
        Route("/pulse", pages.board_pulse),
        Route("/colours", pages.show_colours),
        Route("/new", pages.show_new),
        Route("/new", posts.route(posts.new_task), methods=["POST"]),
        Route(_TASK, pages.show_task),
        Route(f"{_TASK}/pulse", pages.task_pulse),
        Route(f"{_TASK}/decide", posts.route(posts.decide), methods=["POST"]),
        Route(f"{_TASK}/comments", posts.route(posts.save_comment), methods=["POST"]),
        Route(f"{_TASK}/comments/delete", posts.route(posts.delete_comment), methods=["POST"]),
        Route(_TASK + "/{tab}", pages.show_task),
    ]
    private = Starlette(
        routes=routes, exception_handlers=dict.fromkeys((Problem, HTTPException, Exception), _failed)
    )
    private.router.redirect_slashes = False
    # What an operation says is in the task's transcript, which the page shows.
    private.state.seams = seams or Seams(SILENT)
    static = Starlette()
    static.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    return Gate(private, static)
