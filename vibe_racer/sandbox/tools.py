"""What has to be opened so that the project's tools run."""

import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from vibe_racer.guard import credentials
from vibe_racer.processes import environment
from vibe_racer.sandbox import machine, policy
from vibe_racer.toolchains import locations, managers
from vibe_racer.toolchains.environment import pre_commit_store

# pyenv and its kin, Homebrew, Flutter and a Go built from source are installed by cloning.
_MARKS_OF_A_CLONED_TOOL = ("shims", "Cellar", "bin/cache", "src/runtime")


@dataclass(frozen=True)
class Tools:
    places: tuple[Path, ...]
    links: Mapping[Path, str]
    settings: tuple[Path, ...]
    """Files among or inside `places` that may hold a login."""

    def logins(self) -> list[Path]:
        return [path for path in self.settings if credentials.holds_login(path)]


def on_path(search_path: str, closed: tuple[Path, ...], written: tuple[Path, ...]) -> Tools:
    """`written` is what agents can write here. A link in it could lead anywhere, so none is followed."""
    entries = [entry for entry in search_path.split(os.pathsep) if os.path.isdir(entry)]  # noqa: PTH112
    # Installing a program changes its folder, so this is worked out again.
    changed = tuple(Path(entry).stat().st_mtime_ns for entry in entries)
    programs = [name for name in managers.PROGRAMS if shutil.which(name, path=search_path)]
    managed = tuple(part for place in managers.places(programs, os.environ) for part in _tools_in(place))
    return _work_out(search_path, managed, closed, written, changed)


def _tools_in(place: Path) -> list[Path]:
    """pre-commit's store also holds patches of the uncommitted work in every project of the user's."""
    if place.resolve() == pre_commit_store():
        return sorted([*place.glob("repo*"), *place.glob("db.db")])
    return [place]


def _is_project(folder: Path) -> bool:
    """A project's `lib/modules` or `pkg/tool` can make it look like an installation."""
    if not os.path.lexists(folder / ".git"):
        return False
    return not any(os.path.lexists(folder / mark) for mark in _MARKS_OF_A_CLONED_TOOL)


@lru_cache(maxsize=8)
def _work_out(
    search_path: str,
    managed: tuple[Path, ...],
    closed: tuple[Path, ...],
    written: tuple[Path, ...],
    changed: tuple[int, ...],
) -> Tools:
    prefixes = tuple(f"{folder}/" for folder in closed)

    def is_closed(path: Path) -> bool:
        return f"{path}/".startswith(prefixes)

    def is_shared(path: Path) -> bool:
        return any(folder.is_relative_to(path) for folder in closed) or (path / ".env").is_file()

    entries = [Path(entry) for entry in environment.trusted_entries(search_path, written)]
    listed = {entry.resolve() for entry in entries}

    def holds_more_than_tools(path: Path) -> bool:
        return is_shared(path) or (path not in listed and _is_project(path))

    spelled = locations.needed_by(entries, is_closed, holds_more_than_tools)
    spelled += [path for path in managed if not is_shared(path.resolve())]
    # Our own Python runs the checks in there.
    spelled += locations.needed_by([Path(sys.executable).resolve().parent], is_closed, is_shared)
    untrusted = (*environment.agent_folders(), *written)
    places = set()
    links: dict[Path, str] = {}
    for path in spelled:
        if not environment.leads_through(path, untrusted):
            links |= machine.links_on_the_way(path)
            places.add(path.resolve())
    opened = policy.shortest(closed, places)[1]
    settings = [inside for place in opened for inside in locations.settings_inside(place)]
    settings += [path.resolve() for path in managed if path.is_file()]
    return Tools(tuple(opened), links, tuple(settings))
