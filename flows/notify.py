"""One message, through Apprise, when a task needs a person, fails or finishes."""

import os
import threading
from contextlib import suppress

lazy import apprise

from vibe_racer import secrets
from vibe_racer.flows.server import web_address
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import Notified
from vibe_racer.text import one_line

_PATIENCE_SECONDS = 10


def _deliver(urls: str, title: str, body: str, delivered: threading.Event) -> None:
    with suppress(Exception):  # its plugins fail in many ways, and none of them may fail a lap
        if apprise.Apprise(urls).notify(title=title, body=body):
            delivered.set()


def send(task: Task, log: TaskLog, what: str, body: str) -> None:
    urls = os.environ.get("VIBE_RACER_NOTIFY")
    occasion = Notified(task.state.ledger.steps, what)
    if not urls or task.records.load(Notified) == occasion:
        return
    task.records.save(occasion)
    title = f"{task.project.root.name}: task {task.number} {what} ({one_line(task.state.title, 80)})"
    if url := web_address.task_url(task):
        body += f"\n{url}"
    delivered = threading.Event()
    sender = threading.Thread(target=_deliver, args=(urls, title, secrets.mask(body), delivered), daemon=True)
    sender.start()
    sender.join(_PATIENCE_SECONDS)
    if not delivered.is_set():
        log.say("warning", "The notification could not be sent. Check VIBE_RACER_NOTIFY.")
