"""The private local Prefect server and this machine's worker. Nothing here imports Prefect."""

import os
import secrets
import socket
import time
import urllib.request
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import psutil
from filelock import FileLock

from vibe_racer import __version__
from vibe_racer.errors import Halt
from vibe_racer.flows.server import login, proxies, web_daemon
from vibe_racer.flows.server.address import Address, known, team
from vibe_racer.flows.server.daemons import Daemon
from vibe_racer.home import home, private_folder

_START_SECONDS = 120
_PORT_SECONDS = 5


class ServerGone(Halt):
    pass


def folder() -> Path:
    return private_folder("server")


def api_daemon() -> Daemon:
    return Daemon(folder(), "server")


def worker_daemon() -> Daemon:
    return Daemon(folder(), "worker")


@cache
def machine() -> str:
    """The name of this machine's work queue. Chosen once, since a laptop's host name changes."""
    mark = folder() / "machine"
    if not mark.exists():
        mark.write_text(f"{socket.gethostname().partition('.')[0]}-{secrets.token_hex(3)}")
    return mark.read_text()


def client_variables(at: Address) -> dict[str, str]:
    """Variables beat `.env`, `prefect.toml` and the user's own profile."""
    return {
        "PREFECT_HOME": str(folder()),
        "PREFECT_PROFILES_PATH": str(folder() / "profiles.toml"),
        "PREFECT_API_URL": at.api,
        "PREFECT_API_AUTH_STRING": at.auth,
        "PREFECT_API_KEY": "",
        "PREFECT_UI_URL": at.ui,
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    }


def environment(at: Address) -> dict[str, str]:
    """For any process of ours that imports Prefect."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    return {
        **inherited,
        **proxies.usable(inherited),
        **client_variables(at),
        "VIBE_RACER_HOME": str(home()),
        "DO_NOT_TRACK": "1",
        "PREFECT_SERVER_ALLOW_EPHEMERAL_MODE": "false",
        "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
        "PREFECT_CLIENT_MAX_RETRIES": "2",  # the default waits on a dead server for minutes
        "PREFECT_API_REQUEST_TIMEOUT": "15",
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",  # we print for ourselves
        "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
        "PREFECT_LOGGING_TO_API_BATCH_INTERVAL": "0.5",
    }


def _server_environment(at: Address) -> dict[str, str]:
    wanted = ("PREFECT_", "PYTHON", "LC_", "LANG", "PATH", "HOME", "TZ", "DO_NOT_TRACK")
    return {
        **{name: value for name, value in environment(at).items() if name.startswith(wanted)},
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        # Without these three, any web page could have the worker run a command.
        "PREFECT_SERVER_API_AUTH_STRING": at.auth,
        "PREFECT_SERVER_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": at.ui,
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder() / "ui"),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        # Events outweigh all else that a sweep leaves, and only the UI's event feed reads them.
        "PREFECT_SERVER_EVENTS_RETENTION_PERIOD": "P1D",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,orphans",
    }


def edition() -> str:
    """Changes with an upgrade of either package."""
    prefect = find_spec("prefect")
    assert prefect and prefect.origin
    stamps = (f"{path} {Path(path).stat().st_mtime_ns}" for path in (prefect.origin, __file__))
    return f"{__version__}-{zlib.crc32(' '.join(stamps).encode()):08x}"


def answers(at: Address) -> bool:
    opener = (
        urllib.request.build_opener()
        if team()
        else urllib.request.build_opener(urllib.request.ProxyHandler({}))
    )
    with suppress(OSError, ValueError), opener.open(f"{at.api}/health", timeout=5) as reply:
        return bool(reply.status == 200)
    return False


def _free_port(wanted: int) -> int:
    """A running drive knows only the old port, and a server that was just killed holds it a moment longer."""
    patience = time.monotonic() + _PORT_SECONDS
    while time.monotonic() < patience:
        with suppress(OSError), socket.create_server(("127.0.0.1", wanted)) as probe:
            return int(probe.getsockname()[1])
        time.sleep(0.05)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def exclusively() -> Iterator[None]:
    with FileLock(folder() / "lock", poll_interval=0.02):
        yield


def is_up() -> bool:
    daemon, at = api_daemon(), known()
    record = daemon.record
    if team() or not at:
        return bool(at and answers(at))
    database = folder() / "prefect.db"
    is_same_database = database.exists() and database.stat().st_ino == record.get("database")
    return bool(daemon.process() and record["edition"] == edition() and is_same_database and answers(at))


def launch() -> Address:
    """Start the local server unless it is up or starting. `wait` says when it answers."""
    if at := team():
        return at
    with exclusively():
        daemon = api_daemon()
        record = daemon.record
        is_starting = (
            daemon.process() and "database" not in record and time.time() < record["since"] + _START_SECONDS
        )
        if not is_starting and not is_up():
            daemon.stop()
            if not (folder() / "prefect.db").exists():
                for journal in folder().glob("prefect.db-*"):
                    journal.unlink()
            port, auth = (
                _free_port(record.get("port", 0)),
                record.get("auth") or f"racer:{secrets.token_urlsafe(18)}",
            )
            arguments = ["-P", "-m", "prefect", "server", "start", "--host=127.0.0.1", f"--port={port}"]
            env = _server_environment(Address(f"http://127.0.0.1:{port}/api", auth))
            daemon.start(arguments, env, port=port, auth=auth, edition=edition(), since=time.time())
    at = known()
    assert at is not None
    return at


def wait(at: Address, *, refresh_login: bool = True) -> None:
    """Until the server answers. Then start the worker, unless it is running."""
    daemon, patience = api_daemon(), time.monotonic() + _START_SECONDS
    while not answers(at):
        if team():
            raise ServerGone(
                f"The Prefect server at {at.api} does not answer. Check VIBE_RACER_PREFECT_API_URL."
            )
        time.sleep(0.1)
        if not daemon.process() or time.monotonic() > patience:
            raise ServerGone(f"The local Prefect server did not start. Its log is {daemon.log}")
    with exclusively():
        machine()  # chosen under the lock, before the worker or a run can ask
        if not team() and "database" not in daemon.record:
            daemon.note(database=(folder() / "prefect.db").stat().st_ino)
        _ensure_worker(at, refresh_login)
        web_daemon.ensure(environment(at), [edition(), at.api])


def _is_busy(worker: psutil.Process) -> bool:
    """Its runs are the children of its launcher."""
    with suppress(psutil.Error):
        return any(child.children() for child in worker.children())
    return False


def _ensure_worker(at: Address, refresh_login: bool) -> None:
    """It holds the Claude login of the command that started it, in memory only. An idle one takes a newer."""
    daemon, env = worker_daemon(), environment(at)
    serves = [edition(), at.api, zlib.crc32(at.auth.encode()), None if team() else api_daemon().record["pid"]]
    if process := daemon.process():
        is_stale = daemon.record["serves"] != serves or (
            refresh_login and login.is_newer(env, process.environ())
        )
        if not is_stale or _is_busy(process):
            return
        daemon.stop()
    daemon.start(["-P", "-m", "vibe_racer.flows.server.worker"], env, serves=serves)


def ensure(*, refresh_login: bool = True) -> Address:
    """Both processes up, with the deployments registered."""
    at, daemon, patience = launch(), worker_daemon(), time.monotonic() + _START_SECONDS
    wait(at, refresh_login=refresh_login)
    while not daemon.record.get("ready"):
        time.sleep(0.05)
        if not daemon.process() or time.monotonic() > patience:
            raise Halt(daemon.record.get("failure") or f"The worker did not start. Its log is {daemon.log}")
    return at


def stop() -> bool:
    with exclusively():
        return any([web_daemon.daemon().stop(), worker_daemon().stop(), api_daemon().stop()])
