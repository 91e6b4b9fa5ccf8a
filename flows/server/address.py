"""Where the Prefect server is. Light enough for `pitwall`, which only links to it."""

import os
from dataclasses import dataclass
from functools import cache

from vibe_racer import files
from vibe_racer.home import home


@dataclass(frozen=True)
class Address:
    api: str
    auth: str

    @property
    def ui(self) -> str:
        return self.api.removesuffix("/api")


@cache
def team() -> Address | None:
    url = os.environ.get("VIBE_RACER_PREFECT_API_URL", "").rstrip("/")
    return (
        Address(url.removesuffix("/api") + "/api", os.environ.get("VIBE_RACER_PREFECT_AUTH", ""))
        if url
        else None
    )


def known() -> Address | None:
    record = files.read_record(home() / "server" / "server.json")
    return team() or (Address(f"http://127.0.0.1:{record['port']}/api", record["auth"]) if record else None)
