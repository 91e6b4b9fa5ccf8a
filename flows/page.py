"""What a run's page shows: its logs and its artifacts."""

import logging
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from uuid import UUID

from prefect import get_run_logger
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.context import TaskRunContext
from prefect.logging.configuration import ensure_logging_setup

from vibe_racer import secrets
from vibe_racer.errors import Halt
from vibe_racer.flows.client import client
from vibe_racer.laps.run import Run
from vibe_racer.tasks.transcript import Event
from vibe_racer.text import printable

_LEVELS = {"warning": logging.WARNING, "denied": logging.WARNING, "error": logging.ERROR}
_MAX_ARTIFACT = 300_000
_PATIENCE_SECONDS = 5
ensure_logging_setup()


class Page:
    """Artifacts are sent from a thread of their own, so a lap never waits for one, nor fails by one."""

    def __init__(self, run: Run, flow_run: UUID) -> None:
        self._task, self._flow_run, self._logger = run.task, flow_run, get_run_logger()
        self._sender = ThreadPoolExecutor(1)
        self._latest: dict[str, tuple[str, object]] = {}
        record = run.task.recall("artifacts")
        self._ids: dict[str, str] = record["ids"] if record.get("run") == str(flow_run) else {}

    def log(self, event: Event) -> None:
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
            self._task.keep("artifacts", run=str(self._flow_run), ids=dict(self._ids))


@contextmanager
def attached(run: Run, flow_run: UUID) -> Iterator[None]:
    page = Page(run, flow_run)
    run.listeners.append(page.log)
    run.show, run.show_progress = page.show, page.show_progress
    in_a_hurry = True
    try:
        yield
        in_a_hurry = run.stop.is_set()
    finally:
        run.listeners.remove(page.log)
        page.close(in_a_hurry=in_a_hurry)
