"""Who may talk to the page. Every request passes here before it reaches a route.

A browser sends a cookie of 127.0.0.1 to every port, so any other local server could collect it. Ours is
therefore tied to a path that cannot be guessed, and all that is private lies under that path.
"""

import hmac
from hashlib import sha256
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vibe_racer.flows.server import web_address
from vibe_racer.flows.server.web_address import Access
from vibe_racer.web import rendering

MAX_BODY_BYTES = 30 << 20
_COOKIE_SECONDS = 90 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the path must reach no other site, and no other port
    "X-Content-Type-Options": "nosniff",
}


def _derived(access: Access, purpose: str) -> str:
    return hmac.new(access.secret.encode(), purpose.encode(), sha256).hexdigest()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def private_root(access: Access) -> str:
    return "/" + _derived(access, "path")[:20]


def _cookie_name(access: Access) -> str:
    """It cannot be guessed either, so a server on another port cannot set one that hides it."""
    return "pitwall-" + _derived(access, "name")[:12]


def _origins(access: Access) -> list[str]:
    return list(filter(None, [access.local, f"http://localhost:{access.port}", access.tunnel]))


def _refusal(request: Request, access: Access) -> Response | None:
    """For a request under another name, or from another site."""
    headers = request.headers
    origins = _origins(access)
    if headers.get("host", "").lower() not in [urlsplit(origin).netloc for origin in origins]:
        advice = f"To use a tunnel, name it in {web_address.TUNNEL_VARIABLE}."
        return PlainTextResponse(f"The pit wall does not answer to this host name. {advice}", 403)
    reads = request.method in ("GET", "HEAD")
    origin = headers.get("origin")
    is_foreign = origin not in origins and not (reads and origin is None)
    follows_a_link = reads and headers.get("sec-fetch-dest") == "document"
    is_embedded = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not follows_a_link
    if is_foreign or is_embedded:
        return PlainTextResponse("The pit wall takes no requests from other sites.", 403)
    if "transfer-encoding" in headers:
        return PlainTextResponse("The request must say how long it is.", 411)
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return PlainTextResponse(f"That is more than the limit of {MAX_BODY_BYTES >> 20} MB.", 413)
    return None


def _locked_out(request: Request, *, may_forward: bool) -> Response:
    """A browser that has logged in remembers the private path, and this page's script goes on to it."""
    if request.method != "GET":
        return PlainTextResponse("You are logged out. Run `vibe-racer pitwall --web` for a new link.", 401)
    return rendering.html("locked.html", 401, root="", may_forward=may_forward)


def _log_in(request: Request, access: Access) -> Response:
    key = request.query_params.get("key", "")
    if not (_same(key, access.secret) or web_address.redeem_ticket(key)):
        return _locked_out(request, may_forward=False)
    root = private_root(access)
    response = RedirectResponse(f"{root}/", 303)
    is_encrypted = access.tunnel == f"https://{request.headers['host'].lower()}"
    response.set_cookie(
        _cookie_name(access),
        _derived(access, "cookie"),
        max_age=_COOKIE_SECONDS,
        path=f"{root}/",
        secure=is_encrypted,
        httponly=True,
        samesite="lax",  # a link in a notification must open the page, and no GET changes a task
    )
    return response


class Gate:
    def __init__(self, private: ASGIApp, static: ASGIApp) -> None:
        self._private = private
        self._static = static

    def _route(self, scope: Scope) -> ASGIApp:
        request = Request(scope)
        # Read each time, so that deleting the file logs everyone out at once.
        if not (access := web_address.known()):
            return _locked_out(request, may_forward=False)
        if refusal := _refusal(request, access):
            return refusal
        path = scope["path"]
        if path == "/login":
            return _log_in(request, access)
        if path.startswith("/static/"):
            return self._static
        root = private_root(access)
        if not _same(path[: len(root) + 1], f"{root}/"):
            return _locked_out(request, may_forward=path == "/" or path.startswith("/tasks/"))
        if not _same(request.cookies.get(_cookie_name(access), ""), _derived(access, "cookie")):
            return _locked_out(request, may_forward=False)
        scope["root_path"] = root
        return self._private

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        await self._route(scope)(scope, receive, send_with_policy)
