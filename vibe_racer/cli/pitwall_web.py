"""`pitwall --web`: start the page, and print the link that logs a browser in."""

import http.client
import webbrowser
from contextlib import closing, suppress

from vibe_racer.cli import output
from vibe_racer.cli.server import started
from vibe_racer.errors import Halt, Problem
from vibe_racer.flows.server import local, web_address, web_daemon
from vibe_racer.tasks import project as projects

_START_SECONDS = 60


def _remember_this_project() -> None:
    """The page shows all known projects, so the command also works outside any."""
    with suppress(Problem):
        project = projects.find(output.START)
        if project.is_set_up or project.plans.is_dir():
            project.remember()


def _wait_for_answer(port: int) -> None:
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=_START_SECONDS)) as connection:
            connection.request("GET", "/")
            connection.getresponse()
    except OSError, http.client.HTTPException:
        raise Halt(f"The page did not start. Its log is {web_daemon.daemon().log}") from None


def open_page(*, browser: bool) -> None:
    tunnel = web_address.named_tunnel()
    _remember_this_project()
    with local.exclusively():
        web_daemon.stop_if_its_login_is_older()
    started()
    with local.exclusively():
        web_address.name_tunnel(tunnel)
    access = web_address.known()
    assert access is not None
    _wait_for_answer(access.port)
    output.say("This link logs you in. Whoever has it can run code as you, so keep it to yourself.")
    output.say(f"The pit wall is at {access.local}/login?key={access.secret}")
    if access.tunnel:
        output.say(f"Through your tunnel: {access.tunnel}/login?key={access.secret}")
    if browser:
        webbrowser.open(f"{access.local}/login?key={web_address.issue_ticket()}")
