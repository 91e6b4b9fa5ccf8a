"""What is kept of the user's own Claude settings: the login, the model, and whatever only tightens."""

import json
import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from vibe_racer.errors import Halt
from vibe_racer.guard.credentials import MANAGED

_HELPERS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
# The others could loosen the sandbox or add hooks.
_PASSED_ON = """
    forceLoginMethod forceLoginOrgUUID model modelOverrides effortLevel alwaysThinkingEnabled language
""".split()  # noqa: SIM905
_FILE_RULE = re.compile(r"(Read|Edit|Write)\((.+)\)")


@dataclass(frozen=True)
class Restrictions:
    rules: tuple[str, ...] = ()
    """For the binary's `permissions.deny`."""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    spared: tuple[Path, ...] = ()
    """Files that the user has opened by name to these commands, through `copy`."""

    def closed(self) -> list[str]:
        return [read for read in self.reads if Path(read) not in self.spared]

    def hides(self, path: Path) -> bool:
        if path in self.spared:
            return False
        patterns = [spelling for read in self.reads for spelling in (read, read.replace("/**/", "/"))]
        return any(fnmatchcase(str(step), pattern) for step in (path, *path.parents) for pattern in patterns)


def parse(text: bytes, source: object) -> dict[str, Any]:
    try:
        settings = json.loads(text)
    except ValueError as error:
        raise Halt(f"{source} is not valid JSON: {error}") from None
    if not isinstance(settings, dict):
        raise Halt(f"{source} must hold a JSON object.")
    return settings


def load(source: Path) -> dict[str, Any]:
    return parse(source.read_bytes(), source) if source.exists() else {}


def variables(settings: dict[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in settings.get("env", {}).items()}


def managed_files() -> list[Path]:
    return sorted([*MANAGED.glob("managed-settings.json"), *MANAGED.glob("managed-settings.d/*.json")])


def managed_variables() -> dict[str, str]:
    """Those that a company's settings give to every command."""
    found: dict[str, str] = {}
    for path in managed_files():
        with suppress(Halt, OSError, AttributeError):  # the binary says what is wrong with the file
            found |= variables(load(path))
    return found


def login_and_model(settings: dict[str, Any], helper_folder: Path) -> dict[str, Any]:
    kept = {key: settings[key] for key in _PASSED_ON if key in settings}
    for key in _HELPERS:
        if settings.get(key):
            # A helper is not confined, and would otherwise start in the agent's tree.
            kept[key] = f"cd {shlex.quote(str(helper_folder))} || exit; unset TMPDIR; {settings[key]}"
    return kept


def _listed(settings: Any, *keys: str) -> list[Any]:
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, list) else []


def _field_of(key: str, entries: list[Any]) -> list[str]:
    return [str(entry[key]) for entry in entries if isinstance(entry, dict) and key in entry]


def _rule_path(pattern: str, root: Path, cwd: Path) -> str:
    """In a permission rule `//` starts an absolute path, and `/` one in the folder of the settings."""
    if pattern.startswith("//"):
        return pattern[1:]
    if pattern.startswith("/"):
        return f"{root}{pattern}"
    if pattern.startswith("~/"):
        return f"{Path.home().resolve()}{pattern[1:]}"
    if "/" in pattern.rstrip("/"):
        return str(cwd / pattern)
    return str(cwd / "**" / pattern)


def restrictions(sources: list[tuple[dict[str, Any], Path]], cwd: Path) -> Restrictions:
    """The denials in each of the settings, whose relative paths start at the folder given with it."""
    rules: list[str] = []
    reads: list[str] = []
    writes: list[str] = []
    hosts: list[str] = []
    names: list[str] = []
    for settings, root in sources:
        for rule in map(str, _listed(settings, "permissions", "deny")):
            match = _FILE_RULE.fullmatch(rule)
            if not match:
                rules.append(rule)
            elif not match[2].startswith("!"):  # an exception could lift one of our own rules
                path = _rule_path(match[2], root, cwd)
                rules.append(f"{match[1]}(/{path})")
                (reads if match[1] == "Read" else writes).append(path.removesuffix("/**"))
        sandbox = settings.get("sandbox")
        unread = _listed(sandbox, "filesystem", "denyRead")
        unread = unread + _field_of("path", _listed(sandbox, "credentials", "files"))
        reads += [str(root / Path(name).expanduser()) for name in unread]
        writes += [
            str(root / Path(name).expanduser()) for name in _listed(sandbox, "filesystem", "denyWrite")
        ]
        hosts += _listed(sandbox, "network", "deniedDomains")
        names += _field_of("name", _listed(sandbox, "credentials", "envVars"))
    # A missing path would be mounted as an unreadable placeholder.
    writes = list(filter(os.path.exists, writes))
    return Restrictions(tuple(rules), tuple(reads), tuple(writes), tuple(hosts), tuple(names))
