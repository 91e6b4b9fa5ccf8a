"""Which parts of this machine are the system, and which hold someone's files or a service's socket."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_LINUX_SYSTEM = "bin boot sbin lib lib32 lib64 libx32 usr etc opt nix gnu snap proc sys dev".split()  # noqa: SIM905
# /var is closed for its databases, logs and sockets, but some systems keep programs there.
_SYSTEM_IN_VAR = """
    /var/opt /var/usrlocal /var/lib/ca-certificates /var/lib/snapd/snap /var/lib/gems /var/lib/texmf
""".split()  # noqa: SIM905
_MACOS_PERSONAL = ("/Users", "/Volumes", "/private/tmp", "/private/var/root")
_MAX_LINKS = 40


def personal_folders() -> list[Path]:
    """Every top folder that is not the system's: homes, mounted disks, and shared temporary folders."""
    if sys.platform != "linux":
        return [Path(name) for name in _MACOS_PERSONAL]
    with os.scandir("/") as entries:
        folders = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    # One that cannot be entered is closed already.
    return [
        Path("/", name) for name in folders if name not in _LINUX_SYSTEM and os.access(f"/{name}", os.X_OK)
    ]


def system_folders_among_them() -> list[Path]:
    return [Path(name) for name in _SYSTEM_IN_VAR if os.path.isdir(name)]  # noqa: PTH112 - never raises


def sockets(variables: Mapping[str, str]) -> Iterator[Path]:
    """The host's Unix sockets that are bound now. A read-only mount would not stop a connection to one."""
    names = [variables.get(name, "").removeprefix("unix://") for name in ("SSH_AUTH_SOCK", "DOCKER_HOST")]
    with suppress(FileNotFoundError):  # macOS lets a command reach only the sockets that we list
        table = os.fsdecode(Path("/proc/net/unix").read_bytes())
        names += re.findall(r"^(?:\S+ +){7}(/.*)$", table, re.M)
    for name in set(names):
        if name.startswith("/") and os.path.exists(name):  # noqa: PTH110 - never raises
            yield Path(name).resolve()


def links_on_the_way(path: Path) -> dict[Path, str]:
    """Each link that is followed to reach `path`, with its target as written."""
    links: dict[Path, str] = {}
    pending = [path]
    while pending and len(links) < _MAX_LINKS:
        route = pending.pop()
        for step in (route, *route.parents):
            if step.is_symlink() and (link := step.parent.resolve() / step.name) not in links:
                links[link] = str(link.readlink())
                pending.append(link.parent / links[link])
    return links
