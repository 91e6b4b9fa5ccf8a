"""While a run moves: watching for Cancel, which Prefect cannot enforce in our process, and keeping slots."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from uuid import UUID

from vibe_racer.flows.client import client
from vibe_racer.flows.server import address, local
from vibe_racer.flows.slots import Slots
from vibe_racer.tasks.records import StopRequest
from vibe_racer.tasks.task import Task

_RENEW_SECONDS = 15


def is_cancelled(flow_run: UUID) -> bool:
    with suppress(Exception), client() as api:
        state = api.read_flow_run(flow_run).state
        return bool(state and (state.is_cancelling() or state.is_cancelled()))
    return False


def _watch(task: Task, flow_run: UUID, slots: Slots, over: threading.Event) -> None:
    for seconds in count(1):
        if over.wait(1):
            return
        with suppress(Exception):  # a lap goes on without the server
            if not (address.team() or local.api_daemon().process()):
                local.wait(local.launch())
            if is_cancelled(flow_run) and not over.is_set():
                task.records.save(StopRequest(by="Cancel"))
            if seconds % _RENEW_SECONDS == 0:
                slots.renew()


@contextmanager
def watching(task: Task, flow_run: UUID, slots: Slots) -> Iterator[None]:
    """For as long as the engine runs. Afterwards the slots are given back."""
    over = threading.Event()
    threading.Thread(target=_watch, args=(task, flow_run, slots, over), daemon=True).start()
    try:
        yield
    finally:
        over.set()
        slots.release()
