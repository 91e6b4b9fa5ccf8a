"""Hearing from the server, at once, that a run has changed its state."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

from prefect.events.clients import get_events_subscriber
from prefect.events.filters import EventFilter, EventNameFilter

_PREFIX = "prefect.flow-run."
_RETRY_SECONDS = 3


class News:
    """`on_change` gets the run's id and its state's type. `on_gap` is called whenever some may be missed."""

    def __init__(self, on_change: Callable[[str, str], None], on_gap: Callable[[], None]) -> None:
        self._on_change = on_change
        self._on_gap = on_gap
        threading.Thread(target=asyncio.run, args=(self._listen_for_ever(),), daemon=True).start()

    async def _listen(self) -> None:
        wanted = EventFilter(event=EventNameFilter(prefix=[_PREFIX], exclude_name=[f"{_PREFIX}heartbeat"]))
        async with get_events_subscriber(wanted, reconnection_attempts=0) as events:
            self._on_gap()
            async for event in events:
                run_id = event.resource.id.removeprefix(_PREFIX)
                self._on_change(run_id, event.resource.get("prefect.state-type") or "")

    async def _listen_for_ever(self) -> None:
        while True:
            with suppress(Exception):  # the server is away, or a proxy lets no websocket through
                await self._listen()
            await asyncio.sleep(_RETRY_SECONDS)
            self._on_gap()
