"""How our own git is configured, so that it runs nothing from a tree that an agent can write."""

import os
import re
import shlex
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from vibe_racer.processes import environment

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
_MERGE_DRIVER = re.compile(r"merge\..+\.driver")
_MERGED_FILE = re.compile(r"""(["']?)(%[OAB])\1""")


@cache
def _without_agents_places(inherited: tuple[tuple[str, str], ...]) -> dict[str, str]:
    kept = environment.trusted(dict(inherited))
    return {name: "" for name, _ in inherited} | kept


def trusted_variables() -> dict[str, str]:
    """To lay over our own: PATH and its kin, without what would lead git or a filter to an agent's files."""
    inherited = tuple((name, os.environ[name]) for name in environment.SEARCH_LISTS if name in os.environ)
    return _without_agents_places(inherited)


def anchored(config: Mapping[str, str], checkout: Path) -> dict[str, str]:
    """Overrides that start the user's filters, merge drivers and signer from their own checkout.

    git starts them in the worktree, where `./tools/strip` or `python -m strip` would be an agent's file.
    """
    overrides = {}
    for key, command in config.items():
        is_lfs = command.startswith(("git-lfs ", "git lfs "))  # it needs the worktree, and loads no code
        if _FILTER.fullmatch(key) and command and not is_lfs:
            folder = shlex.quote(str(checkout))
            if not key.endswith(".process"):
                folder = folder.replace("%", "%%")  # git expands %f in these
            # A filter such as git-crypt keeps its key in the git folder of the checkout.
            overrides[key] = f"cd {folder} || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; {command}"
        elif _SIGNER.fullmatch(key) and "/" in command and not command.startswith("~"):
            overrides[key] = str(checkout / command)
        elif _MERGE_DRIVER.fullmatch(key) and command:
            # git names the three versions by paths from the worktree.
            driver = _MERGED_FILE.sub(r'"$merged_in"/\2', command)
            folder = shlex.quote(str(checkout)).replace("%", "%%")
            overrides[key] = f"merged_in=$PWD; cd {folder} || exit; {driver}"
    return overrides
