"""One Prefect client for the whole process, and what its failures mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.settings import get_current_settings

from vibe_racer import secrets
from vibe_racer.errors import Halt
from vibe_racer.flows.server import ServerGone


@cache
def _shared() -> SyncPrefectClient:
    api = get_current_settings().api
    assert api.url
    auth = api.auth_string.get_secret_value() if api.auth_string else None
    return SyncPrefectClient(api.url, auth_string=auth).__enter__()


@contextmanager
def client() -> Iterator[SyncPrefectClient]:
    try:
        yield _shared()
    except httpx.HTTPError as error:
        if isinstance(error, httpx.HTTPStatusError) and error.response.status_code == 401:
            raise Halt("The Prefect server refused the password. Check VIBE_RACER_PREFECT_AUTH.") from None
        raise ServerGone(f"The Prefect server failed to answer: {secrets.mask(str(error))[:300]}") from error
