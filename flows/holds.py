"""Cancel, Pause and Delete as orders to a task. A task on hold is started by nobody but a person."""

import time
from dataclasses import dataclass
from typing import Any

from prefect.client.schemas.objects import State

from vibe_racer.flows.records import PausedUntil
from vibe_racer.tasks.records import Halted, StopRequest
from vibe_racer.tasks.task import Folder

OURS = "vibe-racer-"
"""Begins the pause key of each state that we set, which tells it from one that a person set."""
_KEPT = ". The work is kept"


@dataclass(frozen=True)
class Order:
    what: str
    until: float | None = None


DELETED = Order("Stopped, because its run was deleted")
_BY_A_COMMAND = {"stop": "Stopped", "drop": "Stopped, to be dropped"}


def order_in(state: State[Any]) -> Order | None:
    if (state.state_details.pause_key or "").startswith(OURS):
        return None
    if state.is_cancelling() or state.is_cancelled():
        return Order("Cancelled")
    if state.is_paused() and (timeout := state.state_details.pause_timeout):
        until = timeout.timestamp()
        return Order(f"Paused until {time.strftime('%a %H:%M:%S', time.localtime(until))}", until)
    return None


def _note_end(task: Folder, order: Order) -> None:
    if order.until:
        task.records.save(PausedUntil(order.until, order.what + _KEPT))


def place(task: Folder, order: Order) -> None:
    """For a task that is not running."""
    _note_end(task, order)
    task.records.save(Halted(order.what + _KEPT, cancelled=True))


def request(task: Folder, order: Order) -> None:
    """For a task that is running. Its holder stops, and calls `honour_request`."""
    _note_end(task, order)
    task.records.save(StopRequest(by=order.what))


def honour_request(task: Folder) -> None:
    if asked := task.records.load(StopRequest):
        place(task, Order(_BY_A_COMMAND.get(asked.by, asked.by)))


def is_on_hold(task: Folder) -> bool:
    halt = task.records.load(Halted)
    return halt is not None and halt.cancelled


def pause_ends(task: Folder) -> float | None:
    """None unless the task's hold is a Pause."""
    pause = task.records.load(PausedUntil)
    if pause and task.records.load(Halted) == Halted(pause.message, cancelled=True):
        return pause.time
    return None
