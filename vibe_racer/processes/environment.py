"""The environment of a process outside the sandbox. Nothing in it may lead to what an agent wrote."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from vibe_racer.home import home

# Each of these names places from which programs, modules or start-up files are loaded.
SEARCH_LISTS = """
    PATH PYTHONPATH PYTHONHOME PYTHONUSERBASE VIRTUAL_ENV NODE_PATH RUBYLIB PERL5LIB CLASSPATH
    LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH BASH_ENV ZDOTDIR GIT_EXEC_PATH
    GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM XDG_CONFIG_HOME RIPGREP_CONFIG_PATH
""".split()  # noqa: SIM905
# These can load code by a relative name, which is looked for in the working folder.
_LOADER_OPTIONS = ("NODE_OPTIONS", "BUN_OPTIONS", "RUBYOPT", "PERL5OPT")


def agent_folders() -> tuple[Path, ...]:
    """Where agents write, in any task of any project."""
    scratch = Path("/tmp").resolve() / f"vibe-racer-{os.getuid()}"
    return (home() / "worktrees", home() / "checkouts", scratch)


def leads_through(path: Path, folders: Sequence[Path]) -> bool:
    """Whether any step of `path` lies in one of `folders`, where a link could send it anywhere."""
    prefixes = tuple(f"{folder}/" for folder in folders)
    return any(f"{os.path.realpath(step)}/".startswith(prefixes) for step in (path, *path.parents))


def trusted_entries(search_list: str, also_written: Sequence[Path] = ()) -> list[str]:
    """A relative or empty entry means the working folder, which may be an agent's."""
    written = (*agent_folders(), *also_written)
    entries = dict.fromkeys(search_list.split(os.pathsep))
    return [entry for entry in entries if entry.startswith("/") and not leads_through(Path(entry), written)]


def trusted(variables: Mapping[str, str], also_written: Sequence[Path] = ()) -> dict[str, str]:
    """`variables`, fit for a process that is not confined, even one that works in an agent's tree."""
    kept = {name: value for name, value in variables.items() if name not in _LOADER_OPTIONS}
    for name in kept.keys() & SEARCH_LISTS:
        if entries := trusted_entries(kept.pop(name), also_written):
            kept[name] = os.pathsep.join(entries)
    kept.setdefault("PATH", os.defpath)  # without one, a shell looks in the working folder
    return kept
