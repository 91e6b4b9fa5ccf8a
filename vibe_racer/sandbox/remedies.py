"""From a command's output to the settings that would lift what the sandbox blocked."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from vibe_racer.sandbox.policy import SandboxPolicy

_MOST = 5
_MAX_LINES = 200
_BLOCKED_WRITE = re.compile(r"Read-only file system|EROFS", re.I)
# What macOS logs, such as `Sandbox: touch(12) deny(1) file-write-create /opt/a`. The path may have spaces.
_SEATBELT = re.compile(r"deny(?:\(\d+\))? file-(read|write)[\w*-]* (/[^\0]*)")
_NOT_PERMITTED = re.compile(r"EPERM|operation not permitted", re.I)
_WRITTEN_PATH = re.compile(r"(?<![\w.])(/[^\s:'\"’]+)[:'\"’]?(?:: Read-only|$)")
_MISSING = re.compile(
    r"no such|not found|ENOENT|EACCES|EPERM|not permitted|permission denied|n[o']t (?:open|find|read|exist)"
    r"|unable to|missing|bad interpreter|outside this task's worktree",
    re.I,
)
_PATH = re.compile(r"(?<![\w.])~?/[^\s:;,'\"`‘’()<>\[\]\0]{1,1000}")
_QUOTED_PATH = re.compile(r"(?<=['\"‘])/[^'\"’\0]{1,1000}")
_BLOCKED_LOOPBACK = re.compile(
    r"deny(?:\(\d+\))? network-(?:bind|inbound)|(?:listen|connect) EPERM|bind.*not permitted", re.I
)


def blocked_hosts(output: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"deny network-outbound ([\w.-]{1,253})", output)))


def for_host(host: str) -> str:
    return f"The sandbox blocked the host {host}. To allow it, add it to `sandbox.allow_hosts`."


def seatbelt_denials(said: str) -> list[str]:
    """The binary appends these to its own result. They are in no command's output."""
    return [line for line in said.splitlines() if re.search(r"deny\(\d+\) ", line)]


def _blocked_writes(lines: list[str], policy: SandboxPolicy) -> Iterator[str]:
    for line in lines:
        if denial := _SEATBELT.search(line):
            if denial[1] == "write":
                yield denial[2]
        elif _BLOCKED_WRITE.search(line) and (path := _WRITTEN_PATH.search(line)):
            yield path[1]
        elif sys.platform == "darwin" and _NOT_PERMITTED.search(line):
            names = _QUOTED_PATH.findall(line) or _PATH.findall(line)
            yield from (name for name in names[-1:] if _was_a_write(name, policy))


def _was_a_write(name: str, policy: SandboxPolicy) -> bool:
    """macOS has one error for both. A read fails with it only where the path exists, and is closed."""
    path = Path(os.path.realpath(name))
    if any(map(path.is_relative_to, policy.writable)):
        return False
    return not (os.path.exists(path) and policy.is_closed(path))  # noqa: PTH110 - never raises


def _for_writes(lines: list[str], policy: SandboxPolicy) -> Iterator[str]:
    for name in _blocked_writes(lines, policy):
        if "/.git" not in name and not name.startswith("/dev/") and not policy.is_secret(Path(name)):
            remedy = "To allow it, add its folder to `sandbox.allow_write`."
            yield f"The sandbox blocked a write to {name}. {remedy}"


def _missed_paths(line: str) -> list[str]:
    if denial := _SEATBELT.search(line):
        return [denial[2]] if denial[1] == "read" else []
    if _MISSING.search(line):
        return [*_QUOTED_PATH.findall(line), *_PATH.findall(line)][:10]
    return []


def _for_reads(lines: list[str], policy: SandboxPolicy) -> Iterator[str]:
    """A closed path looks like a missing one. It is the likely cause when it exists outside."""
    for names in list(filter(None, map(_missed_paths, lines)))[-_MAX_LINES:]:
        for name in names:
            path = Path(os.path.realpath(os.path.expanduser(name.rstrip("."))))  # noqa: PTH111
            if not os.path.exists(path) or not policy.is_closed(path) or policy.is_secret(path):  # noqa: PTH110
                continue
            if any(folder.is_relative_to(path) for folder in (*policy.opened, *policy.writable)):
                continue  # it is there, if only as the way to something else
            yield f"The sandbox closes {path}. If the work needs it, add it to `sandbox.allow_read`."


def find(output: str, policy: SandboxPolicy) -> list[str]:
    lines = [line[:2000] for line in output.splitlines()]
    found = [*map(for_host, blocked_hosts(output)), *_for_writes(lines, policy), *_for_reads(lines, policy)]
    if sys.platform == "darwin" and not policy.loopback and any(map(_BLOCKED_LOOPBACK.search, lines)):
        found.insert(
            0,
            "The sandbox blocked the use of localhost. `sandbox.allow_loopback: true` opens it, "
            "along with every service that listens there.",
        )
    return list(dict.fromkeys(found))[:_MOST]
