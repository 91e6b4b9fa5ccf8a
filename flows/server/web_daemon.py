"""The process that serves the pit wall's page. It starts and stops with the server and the worker."""

import os
import socket
import zlib
from collections.abc import Mapping
from contextlib import suppress

import psutil

from vibe_racer.flows.server import web_address
from vibe_racer.flows.server.daemons import Daemon
from vibe_racer.home import private_folder

# What `gh` and `git push` log in with, when a pull request is opened from the page.
_PUSH_LOGIN = ("GH_", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "SSH_AUTH_SOCK", "GIT_SSH", "GNUPGHOME")


def daemon() -> Daemon:
    return Daemon(private_folder("server"), "page")


def _listener(wanted: int) -> socket.socket:
    """On the same port as before if that is free, since bookmarks and tunnels lead there."""
    try:
        return socket.create_server(("127.0.0.1", wanted))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))


def ensure(env: Mapping[str, str], serves: list[str]) -> None:
    """Start it, or replace an idle one that was started for other `serves`. The caller has the servers' lock.

    It is not waited for: its port is open already, and a visitor waits there.
    """
    page = daemon()
    serves = [*serves, str(zlib.crc32(env.get("PREFECT_API_AUTH_STRING", "").encode()))]
    record = page.record
    if page.process() and (record["serves"] == serves or record["pid"] == os.getpid() or page.is_busy()):
        web_address.settle(record["port"])
        return
    page.stop()
    with _listener(record.get("port", 0)) as listener:
        port = listener.getsockname()[1]
        web_address.settle(port)
        page.start(["-P", "-m", "vibe_racer.web"], env, listener, port=port, serves=serves)


def stop_if_its_login_is_older() -> None:
    """Than this command's, for GitHub. A terminal that has none takes nothing away."""
    page = daemon()
    offered = {name: value for name, value in os.environ.items() if name.startswith(_PUSH_LOGIN)}
    with suppress(psutil.Error):
        if (
            (process := page.process())
            and not offered.items() <= process.environ().items()
            and not page.is_busy()
        ):
            page.stop()
