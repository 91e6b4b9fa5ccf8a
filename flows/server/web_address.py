"""Where the pit wall's page is, and the secret that opens it. Light enough for any command."""

import os
import re
import secrets
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from vibe_racer import files
from vibe_racer.errors import Problem
from vibe_racer.home import private_folder
from vibe_racer.tasks.task import Folder

TUNNEL_VARIABLE = "VIBE_RACER_PAGE_URL"
_ORIGIN = re.compile(r"(?P<scheme>https?)://(?P<host>[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)(?P<port>:\d{1,5})?/?")
_USUAL_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class Access:
    port: int
    secret: str
    tunnel: str = ""
    """The origin under which the user has made the page reachable from elsewhere."""

    @property
    def local(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def _file() -> Path:
    """In `server/`, which no setting can open to a session."""
    return private_folder("server") / "page-access.json"


def known() -> Access | None:
    record = files.read_record(_file())
    return Access(**record) if record else None


def named_tunnel() -> str | None:
    """As a browser writes that origin. It is None while the variable is unset, and empty if that is."""
    value = os.environ.get(TUNNEL_VARIABLE)
    if not value:
        return value
    if not (parts := _ORIGIN.fullmatch(value.strip().lower())):
        raise Problem(
            f"{TUNNEL_VARIABLE} must be an address with no path, such as https://laptop.example.net"
        )
    port = parts["port"] or ""
    if port == _USUAL_PORTS[parts["scheme"]]:
        port = ""
    return f"{parts['scheme']}://{parts['host']}{port}"


def settle(port: int, tunnel: str | None = None) -> Access:
    """Record where the page is. The secret stays, and so does the tunnel unless another is given."""
    before = known()
    access = before or Access(port, secrets.token_urlsafe(32))
    access = replace(access, port=port, tunnel=access.tunnel if tunnel is None else tunnel)
    if access != before:
        files.write_record(_file(), **asdict(access))
    return access


def task_path(task: Folder) -> str:
    return f"/tasks/{task.project.key}/{task.name}"


def task_url(task: Folder) -> str | None:
    """It holds nothing secret, so it can go to a third party. It opens in a browser that has logged in."""
    access = known()
    if not access:
        return None
    return (access.tunnel or access.local) + task_path(task)
