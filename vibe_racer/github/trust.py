"""Whose words count. Anyone can write on a public issue or pull request."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from vibe_racer.github.client import Client, Json, Refused


@dataclass(frozen=True)
class Author:
    login: str
    is_bot: bool
    association: str


def author_of(entry: Json) -> Author:
    user = entry.get("user") or {}  # a deleted account has none
    return Author(user.get("login", "ghost"), user.get("type") == "Bot", entry.get("author_association", ""))


def _bot_name(login: str) -> str:
    return login.lower().removesuffix("[bot]")


class Trust:
    """The operator, people with write access, and the bots that the settings name."""

    def __init__(self, client: Client, bots: Sequence[str]) -> None:
        self._client = client
        self._bots = set(map(_bot_name, bots))
        self._writers: dict[str, bool] = {}

    def _can_write(self, login: str) -> bool:
        """A member of the organisation, or a collaborator, may have no more than the right to read."""
        try:
            answer = self._client.get(f"collaborators/{quote(login)}/permission")
        except Refused as refusal:
            # Only those who can write may ask. For a contributor with a fork, the association must do.
            return refusal.status == 403
        return answer["permission"] in ("admin", "write")

    def counts(self, author: Author) -> bool:
        if author.is_bot:
            return _bot_name(author.login) in self._bots
        if author.association == "OWNER" or author.login == self._client.login:
            return True
        if author.association not in ("MEMBER", "COLLABORATOR"):
            return False
        if author.login not in self._writers:
            self._writers[author.login] = self._can_write(author.login)
        return self._writers[author.login]
