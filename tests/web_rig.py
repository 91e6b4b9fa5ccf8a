"""The page's application on a project of the `pit` fixture. The test drives a task where the worker would."""

import html
import re
import shutil
import socket
import threading
from contextlib import contextmanager
from unittest import mock

import uvicorn
from playwright.sync_api import sync_playwright
from starlette.testclient import TestClient

from vibe_racer.flows.records import Wanted
from vibe_racer.flows.server import web_address
from vibe_racer.web import app, gate

ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def words(page):
    """What a reader sees of some HTML."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


class Wall:
    """A client that has logged in. Nothing listens on its port unless `serving` gave it."""

    def __init__(self, pit, port=8765):
        self.pit = pit
        web_address.settle(port)
        self.access = web_address.known()
        self.root = gate.private_root(self.access)
        self.link = f"{self.access.local}/login?key={self.access.secret}"
        self.app = app.build(pit.seams)
        self.client = self.stranger()
        self.client.get(self.link, follow_redirects=False)

    def stranger(self):
        return TestClient(self.app, base_url=self.access.local, follow_redirects=False)

    def path(self, number=1, tab=""):
        return self.root + web_address.task_path(self.pit.task(number)) + (tab and f"/{tab}")

    def get(self, path, status=200):
        response = self.client.get(path)
        assert response.status_code == status, words(response.text)
        return response.text

    def board(self):
        return self.get(f"{self.root}/")

    def page(self, number=1, tab=""):
        return self.get(self.path(number, tab))

    def buttons(self, number=1, tab=""):
        return re.findall(r'name="action" value="(\w+)"', self.page(number, tab))

    def post(self, path, fields, status=200, **options):
        response = self.client.post(path, data=fields, headers={"Origin": self.access.local}, **options)
        assert response.status_code == status, response.text
        return response.json()

    def decide(self, action, fields=None, number=1, shown=None, status=200):
        """Press a button on the page as it is now, or as it was `shown`. Returns what the page says."""
        shown = shown or self.page(number)
        assert f'name="action" value="{action}"' in shown
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w*)"', shown))
        return self.post(self.path(number, "decide"), hidden | {"action": action} | (fields or {}), status)[
            "said"
        ]

    def comment(self, text, number=1, status=200, **place):
        place = {"where": "code", "path": "app.py", "line": "1", "quote": "x = 1"} | place
        return self.post(self.path(number, "comments"), {"text": text, **place}, status)

    def work(self, number=1):
        """Do what the worker does with a task that was handed to it. Returns the stage at which it rests."""
        records = self.pit.task(number).records
        wanted = records.load(Wanted)
        assert wanted, "the task was not handed over"
        records.delete(Wanted)
        return self.pit.drive(number, retry=wanted.retry)


@contextmanager
def without_worker():
    with mock.patch("vibe_racer.flows.server.local.ensure"):
        yield


class Server:
    """One port for many tests. It serves the `Wall` that was opened last."""

    def __init__(self, port):
        self.port = port
        self.wall = None

    def open(self, pit):
        self.wall = Wall(pit, self.port)
        return self.wall

    async def __call__(self, scope, receive, send):
        await self.wall.app(scope, receive, send)


@contextmanager
def serving():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ours = Server(listener.getsockname()[1])
        server = uvicorn.Server(uvicorn.Config(ours, log_level="warning", lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield ours
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[ONLY_LOOPBACK])
        yield browser
        browser.close()
