"""Finding, opening and reading a pull request."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from vibe_racer.github.client import Client, Json


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    head: str
    description: str
    has_conflicts: bool
    merge_commit: str | None


def _pull(entry: Json) -> Pull:
    is_merged = entry.get("merged") or entry.get("merged_at")  # a list gives only the time
    return Pull(
        number=entry["number"],
        url=entry["html_url"],
        state="merged" if is_merged else entry["state"],
        head=entry["head"]["sha"],
        description=entry["body"] or "",
        has_conflicts=entry.get("mergeable") is False,  # it is null until GitHub has worked it out
        merge_commit=entry["merge_commit_sha"] if is_merged else None,  # before that, it is a trial merge
    )


def read(client: Client, number: int) -> Pull:
    return _pull(client.get(f"pulls/{number}"))


def from_branch(client: Client, owner: str, branch: str) -> list[Pull]:
    head = quote(f"{owner}:{branch}", safe="")
    return [_pull(entry) for entry in client.get_all(f"pulls?state=all&head={head}")]


def create(client: Client, owner: str, branch: str, base: str, title: str, description: str) -> Pull:
    head = f"{owner}:{branch}"
    return _pull(client.send("POST", "pulls", title=title, body=description, head=head, base=base))


def describe(client: Client, number: int, description: str) -> None:
    client.send("PATCH", f"pulls/{number}", body=description)
