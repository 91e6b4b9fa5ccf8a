"""Which repository or issue an address means."""

import re
import subprocess
from dataclasses import dataclass

_HOST = r"(?P<host>[A-Za-z0-9][A-Za-z0-9.-]*)(?::\d+)?"
_PATH = r"(?P<owner>[A-Za-z0-9][\w-]*)/(?P<name>(?!\.\.?(?:/|$))[\w.-]+?)"
_REMOTE = re.compile(
    rf"(?:(?P<scheme>[a-z+]+)://)?(?:[^/@\s]+@)?{_HOST}(?(scheme)/|:/?){_PATH}(?:\.git)?/?", re.A
)
_ISSUE = re.compile(rf"https?://{_HOST}/{_PATH}/issues/(?P<number>\d{{1,10}})/?(?:[?#]\S*)?", re.A)


@dataclass(frozen=True)
class Repository:
    host: str
    owner: str
    name: str

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"

    def is_same(self, other: Repository) -> bool:
        return self.host == other.host and str(self).lower() == str(other).lower()


def _host(name: str) -> str:
    """www.github.com and ssh.github.com have the API of github.com."""
    name = name.lower()
    return "github.com" if name.endswith(".github.com") else name


def _behind_ssh_alias(alias: str) -> str:
    """People with two accounts write `git@github-work:`. `ssh -G` only prints settings."""
    try:
        done = subprocess.run(["ssh", "-G", alias], capture_output=True, text=True, timeout=10)
    except OSError, subprocess.TimeoutExpired:
        return alias
    found = re.search(r"^hostname (\S+)$", done.stdout, re.M)
    return found[1] if found else alias


def repository_at(remote_url: str) -> Repository | None:
    if not (match := _REMOTE.fullmatch(remote_url)):
        return None
    host = match["host"]
    if "ssh" in (match["scheme"] or "ssh") and host != "github.com":
        host = _behind_ssh_alias(host)
    return Repository(_host(host), match["owner"], match["name"])


def issue_at(url: str) -> tuple[Repository, int] | None:
    if not (match := _ISSUE.fullmatch(url)):
        return None
    return Repository(_host(match["host"]), match["owner"], match["name"]), int(match["number"])
