"""What reviewers have written on a pull request, and our replies to it."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from vibe_racer.github.client import Client, Json, Refused
from vibe_racer.github.trust import Author, Trust, author_of

_OUR_MARK = re.compile(r"<!-- vibe-racer: ([^<>]+) -->\s*\Z")
_FOR_A_BOT = re.compile(r"(?:/[\w-]+|@[\w-]+ (?:full )?(?:review|rebase|recreate|retest))(?: [\w-]+)?", re.I)
_PRAISE = re.compile(
    r"(?:(?:lgtm|looks? (?:good|great)(?: to me)?(?: now)?|(?:many )?thanks(?: a lot| again)?"
    r"|thank you(?: (?:very|so) much)?|thx|cheers|(?:very )?(?:nice|great|good) (?:work|job|catch|one)"
    r"|well done|nice|great|perfect|awesome|excellent|ship it|for (?:this|the (?:fix|pr|update))"
    r"|:(?:\+1|tada|rocket|heart|shipit):|[👍🎉🚀❤🙏👏💯])[\s.,!\ufe0f]*+)++",
    re.I,
)
_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved comments(first: 1) { nodes { databaseId } } }
    }
  } }
}"""


@dataclass(frozen=True)
class Comment:
    key: str
    author: Author
    text: str
    url: str
    written_at: float
    thread: int | None = None
    """The first comment of its thread, if it is on the code."""
    path: str = ""
    line: int | None = None
    hunk: str = ""
    earlier: tuple[Comment, ...] = ()
    """What it follows in its thread."""


def _comment(kind: str, entry: Json) -> Comment:
    when = datetime.fromisoformat(entry.get("submitted_at") or entry["created_at"]).timestamp()
    return Comment(f"{kind} {entry['id']}", author_of(entry), entry["body"] or "", entry["html_url"], when)


def _on_a_line(entry: Json) -> Comment:
    return replace(
        _comment("line", entry),
        thread=entry.get("in_reply_to_id") or entry["id"],
        path=entry["path"],
        line=entry.get("line") or entry.get("original_line"),
        hunk=entry.get("diff_hunk") or "",
    )


def read(client: Client, number: int) -> list[Comment]:
    """All that may ask for something, by anyone. An approval does not, and neither does a draft."""
    talk = client.get_all(f"issues/{number}/comments")
    on_lines = client.get_all(f"pulls/{number}/comments")
    reviews = client.get_all(f"pulls/{number}/reviews")
    void = {review["id"] for review in reviews if review["state"] in ("PENDING", "DISMISSED")}
    return [
        *(_comment("review", r) for r in reviews if r["state"] in ("CHANGES_REQUESTED", "COMMENTED")),
        *(_on_a_line(entry) for entry in on_lines if entry.get("pull_request_review_id") not in void),
        *(_comment("talk", entry) for entry in talk),
    ]


def _our_mark(client: Client, comment: Comment) -> str | None:
    """We reply with the operator's login, so the author alone does not tell."""
    mark = _OUR_MARK.search(comment.text[-500:])
    return mark[1] if mark and client.login in ("", comment.author.login) else None


def _resolved_threads(client: Client, number: int) -> set[int]:
    """Only GraphQL knows. Its points are scarce, so it is asked only about new comments."""
    repository = client.repository
    resolved = set()
    after = None
    while True:
        data = client.query(
            _THREADS, owner=repository.owner, name=repository.name, number=number, after=after
        )
        threads = data["repository"]["pullRequest"]["reviewThreads"]
        for thread in threads["nodes"]:
            if thread["isResolved"]:
                resolved |= {first["databaseId"] for first in thread["comments"]["nodes"]}
        if not threads["pageInfo"]["hasNextPage"]:
            return resolved
        after = threads["pageInfo"]["endCursor"]


def is_only_praise(text: str) -> bool:
    """Any other word, or a question mark, may ask for something."""
    return bool(_PRAISE.fullmatch(text.strip()))


def sift(
    client: Client, trust: Trust, number: int, comments: list[Comment], handled: Collection[str]
) -> tuple[list[Comment], list[str]]:
    """Of those not yet handled: the comments to act on, and the keys of those in resolved threads."""
    asking = [
        comment
        for comment in comments
        if comment.key not in handled
        and comment.text.strip()
        and not _FOR_A_BOT.fullmatch(comment.text.strip())
        and not is_only_praise(comment.text)
        and not _our_mark(client, comment)
        and trust.counts(comment.author)
    ]
    resolved = _resolved_threads(client, number) if any(comment.thread for comment in asking) else set()
    settled = [comment.key for comment in asking if comment.thread in resolved]
    asking = [comment for comment in asking if comment.thread not in resolved]
    keys = {comment.key for comment in asking}

    def with_its_thread(comment: Comment) -> Comment:
        before = [other for other in comments[: comments.index(comment)] if other.key not in keys]
        same = [other for other in before if comment.thread and other.thread == comment.thread]
        return replace(comment, earlier=tuple(other for other in same if trust.counts(other.author)))

    return list(map(with_its_thread, asking)), settled


def reply_once(client: Client, number: int, replies: dict[int | None, str], occasion: str) -> None:
    """Reply in each thread, or under None in the conversation. A hidden mark tells what is there already."""
    posted = {_our_mark(client, comment) for comment in read(client, number)}
    for thread, text in replies.items():
        mark = f"{occasion}, thread {thread}" if thread else occasion
        if mark in posted:
            continue
        body = f"{text}\n\n<!-- vibe-racer: {mark} -->"
        if thread is None:
            client.send("POST", f"issues/{number}/comments", body=body)
        else:
            with suppress(Refused):  # the thread has been deleted; the conversation's reply covers it
                client.send("POST", f"pulls/{number}/comments", body=body, in_reply_to=thread)
