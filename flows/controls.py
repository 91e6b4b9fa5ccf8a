"""While a run moves: obeying the UI, which Prefect cannot enforce in our process, and keeping slots."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound
from prefect.states import Running

from vibe_racer.flows import holds, runs
from vibe_racer.flows.client import client
from vibe_racer.flows.holds import Order
from vibe_racer.flows.server import address, local
from vibe_racer.flows.slots import Slots
from vibe_racer.tasks.task import Task

_RENEW_SECONDS = 15


def _was_deleted(run: FlowRun) -> bool:
    """Of a run that is missing. If its deployment is too, the database was lost, which stops nothing."""
    with client() as api, suppress(ObjectNotFound):
        return bool(run.deployment_id and api.read_deployment(run.deployment_id))
    return False


def order_for(run: FlowRun) -> Order | None:
    """What a person has told a run that is moving. Any other state that it was given is set right."""
    now = runs.read(run.id)
    if now is None:
        return holds.DELETED if _was_deleted(run) else None
    order = holds.order_in(runs.state_of(now))
    if not (order or runs.state_of(now).is_running()):  # such as a Retry from a stale tab
        runs.replace_state(now, Running())
    return order


def _watch(task: Task, run: FlowRun, slots: Slots, over: threading.Event) -> None:
    for seconds in count(1):
        if over.wait(1):
            return
        with suppress(Exception):  # a lap goes on without the server
            if not (address.team() or local.api_daemon().process()):
                local.wait(local.launch())
            with runs.exclusively(task):
                if not over.is_set() and (order := order_for(run)):
                    holds.request(task, order)
            if seconds % _RENEW_SECONDS == 0:
                slots.renew()


@contextmanager
def watching(task: Task, run: FlowRun, slots: Slots) -> Iterator[None]:
    """For as long as the engine runs. Afterwards the slots are given back."""
    over = threading.Event()
    threading.Thread(target=_watch, args=(task, run, slots, over), daemon=True).start()
    try:
        yield
    finally:
        over.set()
        slots.release()
