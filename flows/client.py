"""One Prefect client for the whole process, and what its failures mean."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.context import SyncClientContext

from vibe_racer import secrets
from vibe_racer.errors import Halt
from vibe_racer.flows.server import address
from vibe_racer.flows.server.local import ServerGone


class _Persistent(httpx.HTTPTransport):
    """SQLite answers 503 when two writers meet. Prefect would wait two seconds, and a moment will do."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        for pause in (0.01, 0.02, 0.03, *[0.05] * 20):
            if (response := super().handle_request(request)).status_code != 503:
                return response
            response.close()
            time.sleep(pause)
        return super().handle_request(request)


def context() -> SyncClientContext:
    """Within it, Prefect's engine uses a client like ours. The local server has no TLS to verify."""
    return SyncClientContext(
        None if address.team() else {"transport": _Persistent(verify=False), "verify": False}
    )


@cache
def _shared() -> SyncPrefectClient:
    return context().client.__enter__()


os.register_at_fork(after_in_child=_shared.cache_clear)  # two processes cannot share a connection


@contextmanager
def client() -> Iterator[SyncPrefectClient]:
    try:
        yield _shared()
    except httpx.HTTPError as error:
        if isinstance(error, httpx.HTTPStatusError) and error.response.status_code == 401:
            raise Halt("The Prefect server refused the password. Check VIBE_RACER_PREFECT_AUTH.") from None
        raise ServerGone(f"The Prefect server failed to answer: {secrets.mask(str(error))[:300]}") from error
