"""An issue, with those of its comments that count."""

from dataclasses import dataclass

from vibe_racer.errors import Problem
from vibe_racer.github.client import Client
from vibe_racer.github.trust import Trust, author_of


@dataclass(frozen=True)
class Remark:
    author: str
    text: str


@dataclass(frozen=True)
class Issue:
    url: str
    title: str
    opening: Remark
    is_trusted: bool
    is_open: bool
    comments: list[Remark]
    left_out: int
    """How many comments are by people and bots that do not count."""


def read(client: Client, trust: Trust, number: int) -> Issue:
    issue = client.get(f"issues/{number}")
    if "pull_request" in issue:
        raise Problem(f"{issue['html_url']} is a pull request, not an issue.")
    comments = client.get_all(f"issues/{number}/comments")
    counting = [comment for comment in comments if trust.counts(author_of(comment))]
    author = author_of(issue)
    return Issue(
        url=issue["html_url"],
        title=issue["title"],
        opening=Remark(author.login, issue["body"] or ""),
        is_trusted=trust.counts(author),
        is_open=issue["state"] == "open",
        comments=[Remark(author_of(comment).login, comment["body"] or "") for comment in counting],
        left_out=len(comments) - len(counting),
    )
