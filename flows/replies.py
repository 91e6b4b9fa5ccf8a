"""Acting on a filled-in form. Whatever of it reaches no file is kept, and comes back in the next form."""

import json
from dataclasses import replace
from uuid import UUID

from vibe_racer import secrets
from vibe_racer.engine.loop import Engine
from vibe_racer.errors import Halt, Problem
from vibe_racer.flows import fields, filing
from vibe_racer.flows.client import client
from vibe_racer.flows.fields import Typed
from vibe_racer.flows.records import Unsettled
from vibe_racer.operations import accept, desk, land, revise
from vibe_racer.operations.desk import Desk
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line

_STALE = (
    "The task or its documents changed after that form was made, so it settled nothing. This one is fresh."
)


def _keep(task: Task, typed: Typed, notice: str = "") -> None:
    task.records.save(Unsettled(typed, " ".join(notice.split()), task.state.ledger.steps))


def unsettled(task: Task) -> Unsettled:
    kept = task.records.load(Unsettled) or Unsettled()
    return kept if kept.steps == task.state.ledger.steps else replace(kept, notice="")


def give_notice(task: Task, notice: str) -> None:
    _keep(task, unsettled(task).typed, notice)


def collect(task: Task, run_id: UUID) -> dict[str, object]:
    """Take the replies from the server, once what was typed in them is safe. Returns them as one."""
    reply: dict[str, object] = {}
    with client() as api:
        entries = api.filter_flow_run_input(run_id, "reply-", 100, set())
        for entry in entries:
            reply |= json.loads(entry.value)
        if entries:
            _keep(task, unsettled(task).typed | fields.typed_in(reply))
        for entry in entries:
            api.delete_flow_run_input(run_id, entry.key)
    return reply


def _for_the_file(shown: Desk, typed: Typed) -> desk.Reply:
    answers = enumerate(fields.of_answers(shown))
    items = enumerate(fields.of_items(shown))
    return desk.Reply(
        shown.fingerprint,
        answers={index: str(typed[name]) for index, name in answers if name in typed},
        ticks={index: bool(typed[name]) for index, name in items if name in typed},
    )


def _decide(engine: Engine, shown: Desk, decision: object, typed: Typed, emptied: list[str]) -> None:
    task = engine.task
    note = str(typed.get(fields.NOTE, ""))
    only_the_note: Typed = {fields.NOTE: note} if note else {}
    approves = decision == fields.LABELS["approve"] and not emptied
    if fields.OBJECTIVE in typed:
        fresh = filing.add_to_objective(task, shown, str(typed[fields.OBJECTIVE]))
        _keep(task, only_the_note)
        if fresh is None:
            raise desk.Stale
        shown = fresh
    delivers = decision in (fields.LABELS["land"], fields.LABELS["accept"])
    reply = replace(_for_the_file(shown, typed), approves=approves, note=note, delivers=delivers)
    try:
        desk.settle_held(task, reply)
    except desk.Refused:
        _keep(task, only_the_note)
        raise
    _keep(task, only_the_note)
    if emptied:
        needs = [f"“{one_line(title, 80)}” needs an answer." for title in emptied]
        raise Problem(" ".join([*needs, "The file keeps what it had there, and nothing was decided."]))
    if approves:
        _keep(task, {})
    elif decision in (fields.LABELS["revise"], fields.SEND_CODE_BACK):
        if not note and revise.needs_feedback(task):
            raise Problem("To send it back, say in the note what is to change.")
        revise.revise_held(engine, note, code=decision == fields.SEND_CODE_BACK)
        _keep(task, {})
    elif decision == fields.LABELS["accept"]:
        accept.accept_held(engine)
    elif decision == fields.LABELS["land"]:
        land.land_held(engine)
    else:
        _keep(task, only_the_note, "Saved. Nothing was approved.")


def act_on(reply: dict[str, object], engine: Engine) -> bool:
    """Returns whether the task is to be driven. If not, the next form says why."""
    task = engine.task
    typed = fields.typed_in(reply)
    for text in typed.values():
        if isinstance(text, str):
            engine.log.say("info", f"Typed in the Prefect UI: {text}")
    kept = ""
    try:
        shown = desk.of(task)
        if shown is None or fields.of_decision(shown) not in reply:
            raise desk.Stale
        if set(typed) - {*fields.of_texts(shown), *fields.of_answers(shown), *fields.of_items(shown)}:
            raise desk.Stale  # it was typed before the open form was replaced
        decision = reply[fields.of_decision(shown)]
        if copy := filing.put_by_replaced(task, shown, _for_the_file(shown, typed)):
            kept = f"The file's earlier answers are kept in {copy}."
            engine.log.say("warning", kept)
        _decide(engine, shown, decision, typed, list(fields.emptied(shown, reply).values()))
    except Halt:
        raise
    except Problem as problem:
        notice = _STALE if isinstance(problem, desk.Stale) else secrets.mask(str(problem))
        give_notice(task, f"{notice} {kept}")
        engine.log.say("warning", notice)
        return False
    if kept:
        give_notice(task, f"{unsettled(task).notice} {kept}")
    engine.log.say("info", f"In the Prefect UI: {decision}.")
    return decision != fields.SAVE
