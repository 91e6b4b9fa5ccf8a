"""Suspending at a pit stop, and the form behind the UI's Resume button."""

import json
import re
from contextlib import suppress
from typing import Any, NoReturn
from uuid import UUID, uuid4

from prefect.exceptions import Pause
from prefect.flow_runs import suspend_flow_run
from prefect.input import RunInput
from pydantic import Field, create_model

from vibe_racer import secrets
from vibe_racer.errors import Halt, Problem
from vibe_racer.flows.client import client
from vibe_racer.operations.approve import approve_with_answers
from vibe_racer.tasks import stops
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.status import TaskStatus
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import OpenForm
from vibe_racer.text import escaped, one_line


def _open_items(task: Task) -> list[str]:
    with suppress(Problem):
        if stop := stops.current(task):
            return [box.text for box in stop.open_items]
    return []


def _form(items: list[str], description: str) -> type[RunInput]:
    fields: dict[str, Any] = {
        f"item_{number}": (bool, Field(False, title=one_line(secrets.mask(item), 200)))
        for number, item in enumerate(items, 1)
    }
    fields["approve"] = (bool, Field(False, title="Approve, and go on"))
    fields["note"] = (str, Field("", title="Note for the next lap"))
    return create_model("PitStop", __base__=RunInput, **fields).with_initial_data(description=description)


def suspend(task: Task, flow_run: UUID, status: TaskStatus, refusal: str) -> NoReturn:
    """Suspend the run with a form for what the task waits for. `refusal` is why the last did not count."""
    items = _open_items(task)
    key = uuid4().hex  # a key that was used before would not suspend
    message = secrets.mask(" ".join(filter(None, [refusal, status.headline])))
    parts = [
        f"**{escaped(refusal)}**" if refusal else "",
        f"**{escaped(status.reason)}**",
        f"Read {escaped(status.file.name)} in the task's folder, or under Artifacts." if status.file else "",
        "\n".join(
            [
                *(f"- {escaped(note)}" for note in status.notes),
                *(f"- To do: {escaped(item)}" for item in items),
            ]
        ),
    ]
    description = secrets.mask("\n\n".join(filter(None, parts)))
    task.records.save(OpenForm(key, items, task.state.ledger.steps))
    try:
        suspend_flow_run(wait_for_input=_form(items, description), key=key)
    except Pause as pause:
        assert pause.state is not None
        with client() as api:  # suspend_flow_run takes no message
            api.set_flow_run_state(
                flow_run, pause.state.fresh_copy().model_copy(update={"message": message}), force=True
            )
        raise
    raise Halt("Prefect did not suspend the run.")


def _answer(flow_run: UUID, key: str) -> dict[str, Any]:
    with client() as api:
        found = api.filter_flow_run_input(flow_run, f"suspended-{key}-response", limit=1, exclude_keys=set())
    return dict(json.loads(found[0].value)) if found else {}


def apply_answer(task: Task, log: TaskLog, flow_run: UUID) -> str:
    """Write the form's ticks to the file. Returns why they do not move the task, if they do not."""
    asked = task.records.load(OpenForm)
    task.records.delete(OpenForm)
    try:
        if not asked or not (stop := stops.current(task)):
            return ""
        answer = _answer(flow_run, asked.key)
        if asked.steps != task.state.ledger.steps:
            return "The task has moved since that form was made, so it approved nothing."
        if not (answer.get("approve") is True or stop.ticked):
            return "The run was resumed without approval."
        done = {text for number, text in enumerate(asked.items, 1) if answer.get(f"item_{number}") is True}
        approve_with_answers(task, done, str(answer.get("note") or "").strip())
    except Halt:
        raise
    except Problem as problem:
        return re.sub(r"\s+", " ", str(problem))
    log.say("info", "Approved in the Prefect UI.")
    return ""
