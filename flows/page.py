"""The `Reporter` of a flow: each lap is a task run, and the run's page has logs and artifacts."""

import logging
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from uuid import UUID

import prefect
from prefect import get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.context import TaskRunContext
from prefect.logging.configuration import ensure_logging_setup

from vibe_racer import secrets
from vibe_racer.errors import Halt
from vibe_racer.flows.client import client
from vibe_racer.tasks.reporting import Listener
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.transcript import Event
from vibe_racer.tasks.work_records import Artifacts
from vibe_racer.text import printable

_LEVELS = {"warning": logging.WARNING, "denied": logging.WARNING, "error": logging.ERROR}
_MAX_ARTIFACT = 300_000
_PATIENCE_SECONDS = 5
ensure_logging_setup()


@prefect.task(name="lap", cache_policy=NO_CACHE, persist_result=False, task_run_name="{name}")
def lap(name: str, work: Callable[[], None]) -> None:
    work()


class Page:
    """Artifacts are sent from a thread of their own, so a lap never waits for one, nor fails by one."""

    def __init__(self, task: Task, flow_run: UUID, listener: Listener) -> None:
        self._task = task
        self._flow_run = flow_run
        self._listener = listener
        self._logger = get_run_logger()
        self._sender = ThreadPoolExecutor(1)
        self._latest: dict[str, tuple[str, object]] = {}
        record = task.records.load(Artifacts)
        self._ids = dict(record.ids) if record and record.run == str(flow_run) else {}

    def run_lap(self, name: str, work: Callable[[], None]) -> None:
        lap(name, work)

    def hear(self, event: Event) -> None:
        self._listener(event)
        logger = get_run_logger() if TaskRunContext.get() else self._logger
        logger.log(_LEVELS.get(event.kind, logging.INFO), "%s", printable(event.text[:20_000]))

    def show(self, title: str, markdown: str) -> None:
        # A picture in an agent's Markdown would make the operator's browser call any host.
        text = secrets.mask(markdown[:_MAX_ARTIFACT]).replace("![", "!\u200b[").replace("<img", "&lt;img")
        self._post(title, "markdown", printable(text))

    def show_progress(self, fraction: float) -> None:
        self._post("progress", "progress", round(fraction * 100, 1))

    def _post(self, title: str, kind: str, data: object) -> None:
        key = "-".join(re.findall(r"[a-z0-9]+", f"{self._task.name[:4]} {title}".lower()))
        if self._latest.get(key) != (kind, data):
            self._latest[key] = (kind, data)
            self._sender.submit(self._send, key, title)

    def _send(self, key: str, title: str) -> None:
        kind, data = self._latest[key]
        with suppress(Halt), client() as api:
            if key in self._ids:
                api.update_artifact(UUID(self._ids[key]), ArtifactUpdate(data=data))
            else:
                artifact = ArtifactCreate(
                    key=key, type=kind, description=title, data=data, flow_run_id=self._flow_run
                )
                self._ids[key] = str(api.create_artifact(artifact).id)

    def close(self, *, in_a_hurry: bool) -> None:
        wait([self._sender.submit(lambda: None)], timeout=0 if in_a_hurry else _PATIENCE_SECONDS)
        self._sender.shutdown(wait=False, cancel_futures=True)
        with suppress(Halt):
            self._task.records.save(Artifacts(str(self._flow_run), dict(self._ids)))
