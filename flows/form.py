"""The form behind the UI's Resume button: what it shows, and sending it to the server."""

import html
import json
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from prefect.client.schemas.objects import State

from vibe_racer import secrets
from vibe_racer.documents.scan import scan
from vibe_racer.flows import fields, markdown, shelf
from vibe_racer.flows.client import client
from vibe_racer.flows.records import Unsettled
from vibe_racer.flows.server import web_address
from vibe_racer.operations.desk import Desk
from vibe_racer.tasks.status import TaskStatus
from vibe_racer.tasks.task import Task
from vibe_racer.text import escaped, fenced

_MAX_UNFOLDED = 30_000
_PREFIX = "form-"
_LEFT_OUT = "Your edits that the rework left out"


@dataclass(frozen=True)
class Form:
    description: str
    schema: dict[str, Any]


def _folded(name: str, text: str) -> str:
    """To read in the form itself, since following a link closes it."""
    if len(text) > _MAX_UNFOLDED:
        return ""
    return f"<details><summary>{html.escape(name)}</summary>\n\n{markdown.inert(text)}\n\n</details>"


def _links(task: Task, desk: Desk, artifacts: shelf.Shelf) -> str:
    links = [artifacts.link(title) for title in (*desk.documents, *shelf.FOR_A_REVIEW)]
    if url := web_address.task_url(task):
        links.append(f"[the pit wall]({url})")
    return "Ctrl-click or Cmd-click, to keep this form open: " + " · ".join(filter(None, links))


def _dropped_edits(desk: Desk) -> list[str]:
    return [
        f"**The rework left out edits of yours. They are quoted at the foot of {escaped(name)}.**"
        for name, text in desk.documents.items()
        if any(heading.text == _LEFT_OUT for heading in scan(text).headings)
    ]


def build(
    task: Task,
    desk: Desk,
    rest: TaskStatus,
    unsettled: Unsettled,
    artifacts: shelf.Shelf,
    *,
    has_landed: bool,
) -> Form:
    unplaced = fields.unplaced(desk, unsettled.typed)
    parts = [
        f"**{escaped(unsettled.notice)}**" if unsettled.notice else "",
        *_dropped_edits(desk),
        escaped(rest.reason),
        escaped(rest.verdict),
        markdown.bullets(rest.notes),
        "You typed this for a question that is no longer asked:" if unplaced else "",
        *map(fenced, unplaced),
        _links(task, desk, artifacts),
    ]
    opening = secrets.mask("\n\n".join(filter(None, parts)))
    documents = [_folded(name, text) for name, text in desk.documents.items()]
    schema = fields.schema(desk, unsettled.typed, has_landed=has_landed)
    return Form("\n\n".join([opening, *filter(None, documents)]), schema)


def send(run_id: UUID, form: Form, state: State[Any]) -> None:
    """Store the form that `state` names."""
    keys = state.state_details.run_input_keyset
    assert keys is not None
    wanted = {keys["description"]: form.description, keys["schema"]: form.schema}
    with client() as api:
        stored = {entry.key for entry in api.filter_flow_run_input(run_id, _PREFIX, 100, set())}
        for key in wanted.keys() - stored:
            api.create_flow_run_input(run_id, key, json.dumps(wanted[key]))


def remove_others(run_id: UUID, state: State[Any]) -> None:
    keys = state.state_details.run_input_keyset or {}
    with client() as api:
        for entry in api.filter_flow_run_input(run_id, _PREFIX, 100, set(map(str, keys.values()))):
            api.delete_flow_run_input(run_id, entry.key)
