"""A scripted GitHub on loopback, for the real `gh`. A bare repository is its git side.

`gh` reaches it as a proxy, since it speaks plain HTTP only to the host github.localhost.
"""

import hashlib
import itertools
import json
import re
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

HOST = "github.localhost"
WEB = f"http://{HOST}/team/app"
TOKEN = "scripted-login"
LONG_AGO = "2020-01-01T00:00:00Z"
ASSOCIATIONS = {"owner": "OWNER", "operator": "MEMBER", "writer": "MEMBER", "reader": "COLLABORATOR"}
PERMISSIONS = {"owner": "admin", "operator": "write", "writer": "write", "reader": "read"}


@dataclass
class Request:
    method: str
    path: str
    is_conditional: bool
    status: int


class GitHub:
    def __init__(self, bare):
        self.bare = bare
        self.requests = []
        self.issues = {}
        self.pulls = {}
        self.talk = {}
        """By number: the comments on an issue, or in a pull request's conversation."""
        self.line_comments = []
        self.reviews = []
        self.resolved = set()
        self.check_runs = []
        self.statuses = []
        self.workflow_runs = []
        self.logs = {}
        self.secrets = []
        self.interfere = lambda method, path: None
        """May return a status, a body and headers, in place of the true answer."""
        self.loses_answer_to = lambda method, path: False
        self._ids = itertools.count(1000)

    def git(self, *arguments):
        done = subprocess.run(["git", "-C", self.bare, *arguments], capture_output=True, text=True)
        return done.stdout.strip() if done.returncode == 0 else None

    def entry(self, login, body, **more):
        user = {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
        number = next(self._ids)
        return {
            "id": number,
            "user": user,
            "author_association": ASSOCIATIONS.get(login, "NONE"),
            "body": body,
            "created_at": LONG_AGO,
            "html_url": f"{WEB}/pull/1#comment-{number}",
        } | more

    def issue(self, number, login, title, body, **more):
        url = f"{WEB}/issues/{number}"
        self.issues[number] = self.entry(login, body, title=title, state="open", html_url=url) | more

    def comment(self, login, body, number=1, **more):
        self.talk.setdefault(number, []).append(self.entry(login, body, **more))
        return self.talk[number][-1]

    def comment_on_line(self, login, body, **more):
        place = {"path": "app.py", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+x = 1"}
        self.line_comments.append(self.entry(login, body, **place | more))
        return self.line_comments[-1]

    def review(self, login, state, body):
        self.reviews.append(self.entry(login, body, state=state, submitted_at=LONG_AGO))
        return self.reviews[-1]

    def check(self, name, conclusion, log="", suite=1):
        """A job of GitHub Actions on the pull request's head. Without a conclusion it still runs."""
        run = {
            "id": next(self._ids),
            "name": name,
            "head_sha": self.head(),
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "app": {"slug": "github-actions"},
            "check_suite": {"id": suite},
            "output": {"title": None, "summary": None},
        }
        self.check_runs.append(run)
        self.logs[run["id"]] = log
        return run

    def head(self, number=1):
        return self.git("rev-parse", f"refs/heads/{self.pulls[number]['branch']}")

    def squash(self, number=1):
        tree = self.git("merge-tree", "--write-tree", "main", self.head(number))
        commit = self.git("commit-tree", "-p", "main", "-m", "Squash the pull request", tree)
        self.git("update-ref", "refs/heads/main", commit)
        self.pulls[number] |= {"state": "closed", "merged": True, "merge_commit_sha": commit}
        self.pulls[number]["last_head"] = self.head(number)
        self.git("update-ref", "-d", f"refs/heads/{self.pulls[number]['branch']}")
        return commit

    def _pull(self, number):
        pull = self.pulls[number]
        return pull | {"head": {"sha": pull.get("last_head") or self.head(number), "ref": pull["branch"]}}

    def _open(self, fields):
        if any(pull["label"] == fields["head"] and pull["state"] == "open" for pull in self.pulls.values()):
            return 422, {"message": "Validation Failed", "errors": [{"message": "It already exists."}]}
        number = len(self.pulls) + 1
        self.pulls[number] = {
            "number": number,
            "html_url": f"{WEB}/pull/{number}",
            "title": fields["title"],
            "body": fields["body"],
            "label": fields["head"],
            "branch": fields["head"].partition(":")[2],
            "base": {"ref": fields["base"]},
            "state": "open",
            "merged": False,
            "mergeable": None,
            "merge_commit_sha": None,
        }
        return 201, self._pull(number)

    def _threads(self):
        firsts = [comment["id"] for comment in self.line_comments if not comment.get("in_reply_to_id")]
        nodes = [
            {"isResolved": first in self.resolved, "comments": {"nodes": [{"databaseId": first}]}}
            for first in firsts
        ]
        threads = {"nodes": nodes, "pageInfo": {"hasNextPage": False, "endCursor": None}}
        return {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}}

    def _change(self, method, parts, fields):
        match method, parts:
            case "POST", ["graphql"]:
                return 200, self._threads()
            case "POST", ["pulls"]:
                return self._open(fields)
            case "PATCH", ["pulls", number]:
                self.pulls[int(number)] |= fields
                return 200, self._pull(int(number))
            case "POST", ["issues", number, "comments"]:
                return 201, self.comment("operator", fields["body"], int(number))
            case "POST", ["pulls", _, "comments"] if isinstance(fields.get("in_reply_to"), int):
                return 201, self.comment_on_line(
                    "operator", fields["body"], in_reply_to_id=fields["in_reply_to"]
                )
        return 404, {"message": "Not Found"}

    def _read(self, parts, query):
        def page(entries):
            size = int(query.get("per_page", 30))
            return entries[(int(query.get("page", 1)) - 1) * size :][:size]

        match parts:
            case [""] | ["repos", "team", "former-name"]:
                return {"full_name": "team/app"}
            case ["user"]:
                return {"login": "operator"}
            case ["collaborators", login, "permission"]:
                return {"permission": PERMISSIONS.get(login, "none")}
            case ["issues", number]:
                return self.issues.get(int(number))
            case ["issues", number, "comments"]:
                return page(self.talk.get(int(number), []))
            case ["pulls"]:
                return [self._pull(n) for n, pull in self.pulls.items() if pull["label"] == query["head"]]
            case ["pulls", number]:
                return self._pull(int(number))
            case ["pulls", _, "comments"]:
                return page(self.line_comments)
            case ["pulls", _, "reviews"]:
                return page(self.reviews)
            case ["commits", commit, "check-runs"]:
                return {"check_runs": page([run for run in self.check_runs if run["head_sha"] == commit])}
            case ["commits", commit, "status"]:
                return {"statuses": page([status for status in self.statuses if status["sha"] == commit])}
            case ["actions", "runs"]:
                return {"workflow_runs": page(self.workflow_runs)}
            case ["actions", "secrets"]:
                return {"secrets": [{"name": name, "updated_at": LONG_AGO} for name in self.secrets]}
            case ["stored-logs", job]:
                return self.logs[int(job)]
        return None

    def answer(self, method, url, headers, fields):
        """The status, the body and more headers."""
        parts = url.path.removeprefix("/repos/team/app").strip("/").split("/")
        if interference := self.interfere(method, url.path):
            return interference
        if headers.get("Authorization") != f"token {TOKEN}" and parts[0] != "stored-logs":
            return 401, {"message": "Bad credentials"}, {}
        if method != "GET":
            return *self._change(method, parts, fields), {}
        if job := re.search(r"/actions/jobs/(\d+)/logs$", url.path):
            return 302, "", {"Location": f"http://logs.{HOST}/stored-logs/{job[1]}"}
        if (found := self._read(parts, dict(parse_qsl(url.query)))) is None:
            return 404, {"message": "Not Found"}, {}
        etag = f'W/"{hashlib.sha256(json.dumps(found).encode()).hexdigest()}"'
        if headers.get("If-None-Match") == etag:
            return 304, "", {"ETag": etag}
        return 200, found, {"ETag": etag}


class _Handler(BaseHTTPRequestHandler):
    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def _serve(self):
        github = self.server.github
        url = urlsplit(self.path)
        status, body, headers = github.answer(
            self.command, url, self.headers, json.loads(self._body() or "{}")
        )
        github.requests.append(Request(self.command, url.path, "If-None-Match" in self.headers, status))
        if github.loses_answer_to(self.command, url.path):
            return
        is_text = isinstance(body, str)
        content = (body if is_text else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if is_text else "application/json; charset=utf-8")
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve

    def log_message(self, *_):
        pass


@contextmanager
def github_for(racer, folder):
    """Makes it the project's `origin`, with the trunk pushed. `github.env` leads `gh` to it."""
    bare = folder / "origin.git"
    racer.git("init", "--bare", "-b", "main", str(bare))
    racer.git("remote", "add", "origin", f"{WEB}.git")
    racer.git("config", f"url.{bare}.insteadOf", f"{WEB}.git")
    racer.git("push", "--set-upstream", "origin", "main")
    github = GitHub(bare)
    github.git("config", "user.name", "GitHub")
    github.git("config", "user.email", "github@example.com")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.github = github
        github.env = {
            "GH_TOKEN": TOKEN,
            "HTTP_PROXY": f"http://127.0.0.1:{server.server_port}",
            "NO_PROXY": "127.0.0.1",
        }
        racer.env |= github.env
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield github
        finally:
            server.shutdown()
