"""Where the pit wall's page is, and the secret that opens it. Light enough for any command."""

import os
import re
import secrets
import time
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from vibe_racer import files
from vibe_racer.errors import Problem
from vibe_racer.home import private_folder
from vibe_racer.tasks.task import Folder

TUNNEL_VARIABLE = "VIBE_RACER_PAGE_URL"
_ORIGIN = re.compile(r"(?P<scheme>https?)://(?P<host>[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)(?P<port>:\d{1,5})?/?")
_USUAL_PORTS = {"http": ":80", "https": ":443"}
_TICKET_SECONDS = 120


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


def settle(port: int) -> None:
    """Record where the page is. The secret and the tunnel stay, and a missing secret is made."""
    before = known()
    access = replace(before, port=port) if before else Access(port, secrets.token_urlsafe(32))
    if access != before:
        files.write_record(_file(), **asdict(access))


def name_tunnel(tunnel: str | None) -> None:
    """It is remembered, so that a terminal without the variable does not lock a phone out."""
    access = known()
    if access and tunnel not in (None, access.tunnel):
        files.write_record(_file(), **asdict(access) | {"tunnel": tunnel})


def task_path(task: Folder) -> str:
    return quote(f"/tasks/{task.project.key}/{task.name}", errors="replace")


def task_url(task: Folder) -> str | None:
    """It holds nothing secret, so it can go to a third party. It opens in a browser that has logged in."""
    access = known()
    if not access:
        return None
    return (access.tunnel or access.local) + task_path(task)


def _ticket_file(ticket: str) -> Path:
    return private_folder("server", "tickets") / sha256(ticket.encode(errors="replace")).hexdigest()


def issue_ticket() -> str:
    """A key that logs in once. A browser's command line, which other users can read, gets only this."""
    ticket = secrets.token_urlsafe(32)
    _ticket_file(ticket).touch()
    return ticket


def redeem_ticket(ticket: str) -> bool:
    file = _ticket_file(ticket)
    try:
        age = time.time() - file.stat().st_mtime
        file.unlink()
    except FileNotFoundError:
        return False
    return age < _TICKET_SECONDS
