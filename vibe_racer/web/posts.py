"""The routes that change something. Each answers in JSON: what to say, and which page to load."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import cast, get_args

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from vibe_racer import files
from vibe_racer.errors import Problem
from vibe_racer.flows import handover
from vibe_racer.flows.server.web_address import task_path
from vibe_racer.operations import attach, comments, create
from vibe_racer.operations.attach import Upload
from vibe_racer.operations.comments import Comment, Where
from vibe_racer.tasks.task import Task
from vibe_racer.web import creating, decisions, inert, rendering
from vibe_racer.web.pages import root_of, task_of


@dataclass(frozen=True)
class Posted:
    request: Request
    form: Mapping[str, str]
    uploads: list[Upload]


def route(handle: Callable[[Posted], Response]) -> Callable[[Request], Awaitable[Response]]:
    """The form is read here. `handle` runs in a thread, and to its end even if the browser leaves."""

    async def endpoint(request: Request) -> Response:
        async with request.form(max_part_size=files.MAX_BYTES) as form:
            fields = {name: value for name, value in form.items() if isinstance(value, str)}
            uploads = [
                Upload(value.filename, await value.read(attach.MAX_BYTES + 1))
                for _, value in form.multi_items()
                if isinstance(value, UploadFile) and value.filename
            ]
        return await run_in_threadpool(handle, Posted(request, fields, uploads))

    return endpoint


def _then_show(posted: Posted, task: Task, said: str, tone: str, *, is_saved: bool = False) -> Response:
    """A `good` message fades. A `bad` one is a refusal."""
    address = root_of(posted.request) + task_path(task)
    reply = {"said": inert.shown(said), "tone": tone, "go": address, "is_saved": is_saved}
    return JSONResponse(reply, 409 if tone == "bad" else 200)


def decide(posted: Posted) -> Response:
    task = task_of(posted.request)
    decision = decisions.Decision(task, posted.form, posted.request.app.state.seams)
    try:
        outcome = decisions.carry_out(decision)
    except Problem as problem:
        return _then_show(posted, task, str(problem), "bad", is_saved=decision.is_saved)
    tone = "note" if outcome.is_lasting else "good"
    return _then_show(posted, task, outcome.said, tone, is_saved=decision.is_saved)


def new_task(posted: Posted) -> Response:
    task = creating.task_from(posted.form, posted.uploads)
    warnings = create.warnings_about(task)
    if not task.project.is_set_up:
        warnings.append("This project has no settings, so nothing will be verified. Run `vibe-racer init`.")
    try:
        handover.hand_over(task)
    except Problem as problem:  # the task exists, so the form must not be sent again
        warnings.append(str(problem))
    said = "\n".join([f"Created the branch {task.branch}.", *warnings])
    return _then_show(posted, task, said, "warn" if warnings else "good")


def _comments_of(task: Task, **more: str) -> Response:
    return JSONResponse({"html": rendering.text("comments.html", comments=comments.collected(task)), **more})


def save_comment(posted: Posted) -> Response:
    task = task_of(posted.request)
    where, path, line, quote, text, key = (
        posted.form.get(name, "") for name in ("where", "path", "line", "quote", "text", "key")
    )
    if where not in get_args(Where) or not path or not line.isdecimal() or len(line) > 9:
        raise Problem("A comment needs a file and a line.")
    saved = comments.save(task, Comment(cast(Where, where), path, int(line), quote, text, key))
    return _comments_of(task, mark=saved.mark)


def delete_comment(posted: Posted) -> Response:
    task = task_of(posted.request)
    comments.remove(task, [posted.form.get("key", "")])
    return _comments_of(task)
