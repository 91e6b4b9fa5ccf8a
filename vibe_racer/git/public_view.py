"""What the sandbox may see of a repository: its history, and its configuration without any login."""

import os
import re
import subprocess
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vibe_racer import secrets
from vibe_racer.processes.environment import trusted

Entry = tuple[str, str]


class Configured(NamedTuple):
    scope: str
    origin: str
    key: str
    value: str


# Every other section is left out: any program may keep a token in git's configuration.
_PUBLIC_KEY = re.compile(
    r"(?:core|extensions|user|author|committer|init|safe|remote|branch|submodule|url|protocol|diff|merge"
    r"|filter|apply|status|log|index|feature|fetch|pull|rebase|i18n|color|advice)\.|http\.sslca"
)
_MAY_HOLD_LOGIN = re.compile(r"\.(?:askpass|sshcommand|gitproxy|proxy|signingkey|worktreeconfig)$")
_LOGIN_IN_URL = re.compile(r"://(?!git@)[^/\s]*@")
_QUERY_IN_URL = re.compile(r"(://[^\s?]*)\?\S*")
_CONFIGURATION_FILES = ("config", "config.worktree", "FETCH_HEAD", "logs/HEAD", "lfs/config")


def environment() -> dict[str, str]:
    """Without the variables that would point git at another repository."""
    others = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
    return {name: value for name, value in trusted(os.environ).items() if name not in others}


def ask(git_dir: Path, *arguments: str, **variables: str) -> list[str]:
    """The NUL-separated answer. git starts outside every tree, so that it reads nothing from one."""
    command = ["git", f"--git-dir={git_dir}", *arguments]
    answer = subprocess.run(command, cwd="/", env=environment() | variables, capture_output=True)
    return os.fsdecode(answer.stdout).split("\0")[:-1]


def read_configuration(git_dir: Path) -> list[Configured]:
    """Every entry, those of included files too."""
    fields = ask(git_dir, "config", "--list", "--includes", "--show-scope", "--show-origin", "-z")
    entries = []
    for scope, origin, entry in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        key, has_value, value = entry.partition("\n")
        entries.append(Configured(scope, origin, key, value if has_value else "true"))
    return entries


def _without_login(text: str) -> str:
    return _QUERY_IN_URL.sub(r"\1", _LOGIN_IN_URL.sub("://", text))


def public_entry(key: str, value: str) -> Entry | None:
    """The entry as the sandbox may see it, or None if it may not."""
    if not _PUBLIC_KEY.match(key) or _MAY_HOLD_LOGIN.search(key):
        return None
    key = _without_login(key)
    value = _without_login(value)
    if secrets.is_secret_variable(key.rpartition(".")[2], "") or any(secrets.find(f"{key} {value}")):
        return None
    return key, value


def public_entries(configuration: list[Configured]) -> tuple[list[Entry], list[Entry]]:
    """The public entries that hold for every repository, and those of this one."""
    shared: list[Entry] = []
    own: list[Entry] = []
    for scope, _, key, value in configuration:
        if entry := public_entry(key, value):
            (own if scope in ("local", "worktree") else shared).append(entry)
    return shared, own


def as_file(entries: list[Entry]) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    lines = []
    for key, value in entries:
        section, _, rest = key.partition(".")
        subsection, has_subsection, name = rest.rpartition(".")
        if has_subsection:
            section += f" {quoted(subsection)}"
        lines.append(f"[{section}]\n\t{name} = {quoted(value)}\n")
    return "".join(lines)


def files_to_inspect(configuration: list[Configured], common_dir: Path) -> set[Path]:
    """The files in which git, or the user, may have written a login."""
    folders = [common_dir, *common_dir.glob("worktrees/*")]
    for folder in folders:  # it grows by each submodule, whose name may have slashes
        for parent, children, names in os.walk(folder / "modules"):
            if "HEAD" in names:
                folders.append(Path(parent))
                children.clear()
    found = {folder / name for folder in folders for name in _CONFIGURATION_FILES}
    found |= {*common_dir.glob("*credential*"), *common_dir.glob("glab-cli/*")}
    for _, origin, _, _ in configuration:
        if origin.startswith("file:/"):
            found.add(Path(origin.removeprefix("file:")))
    return {path.resolve() for path in found if path.is_file()}


def borrowed_folders(configuration: list[Configured], common_dir: Path, checkout: Path) -> Iterator[Path]:
    """What git reads elsewhere: objects that it borrows, and the history of remotes on this machine."""
    alternates = common_dir / "objects/info/alternates"
    if alternates.exists():
        yield from (common_dir / "objects" / line for line in alternates.read_text().splitlines() if line)
    for _, _, key, value in configuration:
        if re.fullmatch(r"remote\..*\.url", key):
            remote = checkout / value.removeprefix("file://")
            for folder in (remote, remote / ".git"):
                if os.path.isdir(folder / "objects"):  # noqa: PTH112 - never raises
                    yield from (folder / name for name in ("HEAD", "objects", "refs", "packed-refs"))


def hook_places(configuration: list[Configured], common_dir: Path, checkout: Path) -> Iterator[Path]:
    """The user's hooks, which run in the sandbox, and the scripts that they are links to."""
    folder = common_dir / "hooks"
    for _, _, key, value in configuration:
        if key == "core.hookspath":
            folder = checkout / Path(value).expanduser()
    yield from (hook for hook in folder.glob("*") if hook.is_symlink() and hook.is_file())
    if folder.name == "_":  # husky's, which call the scripts in the folder above
        folder = folder.parent
    if checkout.is_relative_to(folder.resolve()):
        yield from (hook for hook in folder.glob("*-*") if hook.is_file() and os.access(hook, os.X_OK))
    else:
        yield folder


@lru_cache(maxsize=16)
def tracked_dotenv_files(common_dir: Path, commit: str) -> tuple[str, ...]:
    names = ask(common_dir, "ls-tree", "-r", "-z", "--name-only", "--end-of-options", commit)
    return tuple(name for name in names if ".env" in name and any(map(secrets.is_dotenv, name.split("/"))))
