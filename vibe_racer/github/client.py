"""Requests to GitHub through `gh`, which has the user's login. We never see the token."""

import json
import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

from vibe_racer import secrets
from vibe_racer.errors import Problem
from vibe_racer.github.addresses import Repository
from vibe_racer.processes import environment
from vibe_racer.text import one_line

Json = dict[str, Any]
PAGE = 100
_MAX_PAGES = 50
_SECONDS = 60
_NO_LOGIN = 4  # gh's exit code
# These would put colours, a pager or a trace into what we parse.
_DISPLAY_VARIABLES = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG", "GH_PAGER", "PAGER")


class Refused(Problem):
    """GitHub understood the request, and will not do it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(Problem):
    """Waiting may be enough."""


class RateLimited(Unavailable):
    def __init__(self, until: float) -> None:
        clock = time.strftime("%H:%M", time.localtime(until))
        super().__init__(f"GitHub's rate limit is reached. Try again after {clock}.")
        self.until = until


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str

    @property
    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except ValueError:
            raise Unavailable("GitHub's answer was cut short, or was not GitHub's. Try again.") from None


@dataclass(frozen=True)
class Remembered:
    etag: str
    text: str


def _parse(output: bytes) -> Response | None:
    """What `gh api --include` prints, whatever the status. Without an answer it prints nothing."""
    head, _, body = output.decode(errors="replace").partition("\r\n\r\n")
    first, *lines = head.splitlines() or [""]
    if not (status := re.match(r"HTTP/\S+ (\d{3})", first)):
        return None
    pairs = (line.partition(": ") for line in lines)
    return Response(int(status[1]), {name.lower(): value for name, _, value in pairs}, body)


def _reason(response: Response) -> str:
    try:
        body = json.loads(response.text)
        details = [item.get("message") if isinstance(item, dict) else item for item in body.get("errors", [])]
        return one_line(": ".join(filter(None, [body.get("message"), *details])))
    except ValueError, AttributeError, TypeError:
        return f"HTTP {response.status}"


def _limited_until(response: Response) -> float | None:
    """A limit can arrive as a 403, like a lack of rights."""
    headers = response.headers
    if response.status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return time.time() + int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return int(headers["x-ratelimit-reset"])
    if response.status == 429 or "rate limit" in response.text.lower():
        return time.time() + 60
    return None


@dataclass
class Client:
    """Speaks of one repository."""

    repository: Repository
    search_path: str
    memory: dict[str, Remembered] = field(default_factory=dict)
    """Earlier answers by path. Asking whether one still holds does not count against the rate limit."""
    asked: set[str] = field(default_factory=set)

    def run(self, arguments: Sequence[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        host = self.repository.host
        inherited = {name: value for name, value in os.environ.items() if name not in _DISPLAY_VARIABLES}
        env = environment.trusted(inherited | {"PATH": self.search_path}) | {
            "GH_HOST": host,
            "GH_REPO": f"{host}/{self.repository}",
            "GH_PROMPT_DISABLED": "1",
            "GH_NO_UPDATE_NOTIFIER": "1",
            "NO_COLOR": "1",
        }
        try:
            # From the root folder, so that gh reads no checkout's settings.
            done = subprocess.run(
                ["gh", *arguments], input=stdin, capture_output=True, env=env, cwd="/", timeout=_SECONDS
            )
        except FileNotFoundError:
            raise Problem(
                "GitHub's command `gh` is not on PATH. Install it, and run: gh auth login"
            ) from None
        except subprocess.TimeoutExpired:
            raise Unavailable(f"{host} gave no answer within {_SECONDS} s. Try again later.") from None
        if done.returncode == _NO_LOGIN:
            raise self._no_login()
        return done

    def _no_login(self) -> Problem:
        host = self.repository.host
        return Problem(f"`gh` is not logged in to {host}. Run: gh auth login --hostname {host}")

    def _request(self, method: str, path: str, body: Json | None = None, etag: str = "") -> Response:
        host = self.repository.host
        arguments = ["api", "--include", "--hostname", host, "--method", method, path]
        if etag:
            arguments += ["--header", f"If-None-Match: {etag}"]
        if body is not None:
            arguments += ["--header", "Content-Type: application/json", "--input", "-"]
        done = self.run(arguments, json.dumps(body).encode())
        if (response := _parse(done.stdout)) is None:
            said = one_line(secrets.mask(done.stderr.decode(errors="replace")))
            raise Unavailable(f"{host} cannot be reached. Try again once it can. gh said: {said}")
        if until := _limited_until(response):
            raise RateLimited(until)
        if response.status == 401:
            raise self._no_login()
        if response.status >= 500:
            raise Unavailable(f"{host} is failing (HTTP {response.status}). Try again later.")
        if response.status == 404:
            raise Refused(f"{host} has no {path.partition('?')[0]}, or your login may not see it.", 404)
        if response.status >= 400 or response.status == 307:  # gh cannot send a body on to a new address
            raise Refused(f"GitHub refused: {_reason(response)}", response.status)
        if done.returncode and response.status != 304:  # gh takes "not modified" for a failure
            raise Unavailable(
                f"The request to {host} failed: {one_line(done.stderr.decode(errors='replace'))}"
            )
        return response

    def _own(self, path: str) -> str:
        return f"repos/{self.repository}/{path}"

    def get(self, path: str) -> Any:
        """Here and below, `path` starts at the repository."""
        return self._get(self._own(path))

    def _get(self, path: str) -> Any:
        self.asked.add(path)
        known = self.memory.get(path)
        response = self._request("GET", path, etag=known.etag if known else "")
        if known and response.status == 304:
            return json.loads(known.text)
        answer = response.json
        if etag := response.headers.get("etag"):
            self.memory[path] = Remembered(etag, response.text)
        return answer

    def get_all(self, path: str, key: str | None = None) -> list[Json]:
        """Every page of a list, which may lie under `key`. gh's own paging cannot be made conditional."""
        found: list[Json] = []
        joint = "&" if "?" in path else "?"
        for number in count(1):
            if number > _MAX_PAGES:
                raise Problem(
                    f"{self._own(path)} has more than the {PAGE * _MAX_PAGES:,} entries that we read."
                )
            answer = self.get(f"{path}{joint}per_page={PAGE}&page={number}")
            page = answer[key] if key else answer
            found += page
            if len(page) < PAGE:
                break
        return found

    def get_text(self, path: str) -> str:
        return self._request("GET", self._own(path)).text

    def send(self, method: str, path: str, **fields: Any) -> Json:
        return dict(self._request(method, self._own(path), fields).json)

    def query(self, graphql: str, **variables: Any) -> Json:
        return dict(self._request("POST", "graphql", {"query": graphql, "variables": variables}).json["data"])

    def present_name(self) -> Repository:
        """A remote may still have the name from before the repository was renamed or moved."""
        owner, _, name = self._get(f"repos/{self.repository}")["full_name"].partition("/")
        return Repository(self.repository.host, owner, name)

    @cached_property
    def login(self) -> str:
        """Whom `gh` is logged in as. It is empty for the token of an app, which may not ask."""
        try:
            return str(self._get("user")["login"])
        except Refused:
            return ""
