"""How our own git is configured, so that it runs nothing from a tree that an agent can write."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from vibe_racer.home import home

ALWAYS = {
    # An agent can edit hooks, which git would run outside the sandbox. checks/hooks.py runs them inside it.
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_FILTER = re.compile(r"filter\..+\.(?:clean|smudge|process)")
_SIGNER = re.compile(r"gpg\.(?:\w+\.)?program")


def trusted_search_path() -> str:
    """PATH without relative entries, which would resolve in the worktree, and without our data folder."""
    entries = os.environ.get("PATH", os.defpath).split(os.pathsep)
    data_folder = f"{home()}/"
    return os.pathsep.join(e for e in entries if e.startswith("/") and not e.startswith(data_folder))


def anchored(config: Mapping[str, str], checkout: Path) -> dict[str, str]:
    """Overrides that start the user's filters and signer from their own checkout.

    git starts them in the worktree, where `./tools/strip` or `python -m strip` would be an agent's file.
    """
    overrides = {}
    for key, command in config.items():
        is_lfs = command.startswith(("git-lfs ", "git lfs "))  # it needs the worktree, and loads no code
        if _FILTER.fullmatch(key) and command and not is_lfs:
            folder = shlex.quote(str(checkout))
            if not key.endswith(".process"):
                folder = folder.replace("%", "%%")  # git expands %f in these
            overrides[key] = f"cd {folder} || exit; {command}"
        elif _SIGNER.fullmatch(key) and "/" in command and not command.startswith("~"):
            overrides[key] = str(checkout / command)
    return overrides
