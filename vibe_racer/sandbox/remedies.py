"""From a command's output to the settings that would lift what the sandbox blocked."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from vibe_racer.sandbox.policy import SandboxPolicy

_MOST = 5
_MAX_LINES = 200
_BLOCKED_WRITE = re.compile(r"Read-only file system|EROFS|deny file-write", re.I)
_WRITTEN_PATH = re.compile(r"(?<![\w.])(/[^\s:'\"’]+)[:'\"’]?(?:: Read-only|$)")
_MISSING = re.compile(
    r"no such|not found|ENOENT|EACCES|EPERM|not permitted|permission denied|n[o']t (?:open|find|read|exist)"
    r"|unable to|missing|bad interpreter|deny file-read|outside this task's worktree",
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


def _for_writes(lines: list[str]) -> Iterator[str]:
    for line in filter(_BLOCKED_WRITE.search, lines):
        if (path := _WRITTEN_PATH.search(line)) and "/.git" not in line:
            yield (
                f"The sandbox blocked a write to {path[1]}. "
                "To allow it, add its folder to `sandbox.allow_write`."
            )


def _for_reads(lines: list[str], policy: SandboxPolicy) -> Iterator[str]:
    """A closed path looks like a missing one. It is the likely cause when it exists outside."""
    for line in list(filter(_MISSING.search, lines))[-_MAX_LINES:]:
        for name in [*_QUOTED_PATH.findall(line), *_PATH.findall(line)][:10]:
            path = Path(os.path.realpath(os.path.expanduser(name.rstrip("."))))  # noqa: PTH111
            if not os.path.exists(path) or not policy.is_closed(path) or policy.is_secret(path):  # noqa: PTH110
                continue
            if any(folder.is_relative_to(path) for folder in (*policy.opened, *policy.writable)):
                continue  # it is there, if only as the way to something else
            yield f"The sandbox closes {path}. If the work needs it, add it to `sandbox.allow_read`."


def find(output: str, policy: SandboxPolicy) -> list[str]:
    lines = [line[:2000] for line in output.splitlines()]
    found = [*map(for_host, blocked_hosts(output)), *_for_writes(lines), *_for_reads(lines, policy)]
    if sys.platform == "darwin" and not policy.loopback and any(map(_BLOCKED_LOOPBACK.search, lines)):
        found.insert(
            0,
            "The sandbox blocked the use of localhost. `sandbox.allow_loopback: true` opens it, "
            "along with every service that listens there.",
        )
    return list(dict.fromkeys(found))[:_MOST]
