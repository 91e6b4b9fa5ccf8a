"""The `Reporter` of a flow: each lap is a task run, and the run's page has logs and artifacts."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cached_property
from typing import Any
from uuid import UUID

import prefect
from prefect import get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.context import TaskRunContext
from prefect.logging.configuration import ensure_logging_setup
from prefect.states import Cancelled, Failed

from vibe_racer import secrets
from vibe_racer.errors import Problem, Stopped
from vibe_racer.flows import markdown, notify
from vibe_racer.flows.shelf import Shelf
from vibe_racer.tasks.reporting import Listener, TaskLog
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.transcript import Event
from vibe_racer.text import one_line, printable

_LEVELS = {
    "warning": logging.WARNING,
    "denied": logging.WARNING,
    "limit": logging.WARNING,
    "error": logging.ERROR,
}
_OF_A_SESSION = (": prompt", ": final message")
_IN_THE_BRIEF = ("run brief", "cost")
_PATIENCE_SECONDS = 5
ensure_logging_setup()
# Prefect's own lines on each start and end say less than ours, and its tracebacks say it twice.
logging.getLogger("prefect.task_runs").addFilter(lambda record: record.module != "task_engine")
logging.getLogger("prefect.flow_runs").addFilter(
    lambda record: record.module != "flow_engine" or record.levelno > logging.INFO
)


@prefect.task(name="lap", cache_policy=NO_CACHE, persist_result=False, task_run_name="{name}")
def lap(name: str, work: Callable[[], State[Any] | None]) -> State[Any] | None:
    return work()


class Page:
    """Artifacts are sent from a thread of their own, so a lap never waits for one, nor fails by one."""

    def __init__(self, task: Task, flow_run: UUID, listener: Listener) -> None:
        self._task = task
        self._flow_run = flow_run
        self._listener = listener
        self._logger = get_run_logger()
        self._sender = ThreadPoolExecutor(1)
        self._has_new_code = False

    @cached_property
    def _shelf(self) -> Shelf:
        return Shelf(self._task, self._flow_run)

    def _send(self, change: Callable[[Shelf], object]) -> None:
        def attempt() -> None:
            with suppress(Problem):  # the page is brought up to date when the task rests
                change(self._shelf)

        self._sender.submit(attempt)

    def run_lap(self, name: str, work: Callable[[], None]) -> None:
        raised: list[Exception] = []

        def ending() -> State[Any] | None:
            try:
                work()
            except Exception as error:
                raised.append(error)
                if isinstance(error, Stopped):
                    return Cancelled(message="Stopped. The work is kept.")
                return Failed(message=one_line(secrets.mask(str(error))))
            return None

        if self._has_new_code:  # it has been committed by now
            self._has_new_code = False
            self._send(Shelf.update_review)
        lap(name, ending, return_state=True)
        if raised:
            raise raised[0]

    def hear(self, event: Event) -> None:
        self._listener(event)
        logger = get_run_logger() if TaskRunContext.get() else self._logger
        logger.log(_LEVELS.get(event.kind, logging.INFO), "%s", printable(event.text[:20_000]))
        if event.kind == "limit":
            notify.send(self._task, TaskLog(self._task, self), "waits for a usage limit", event.text)

    def show(self, title: str, text: str) -> None:
        if title.endswith(_OF_A_SESSION):
            if context := TaskRunContext.get():
                self._send(lambda shelf: shelf.put_on_lap(context.task_run.id, title, markdown.inert(text)))
        elif title == "changed files":
            self._has_new_code = True
        elif title.endswith(".md") or title in _IN_THE_BRIEF:
            self._send(Shelf.update_documents)
        else:
            self._send(lambda shelf: shelf.put(title, markdown.inert(text)))

    def show_progress(self, fraction: float) -> None:
        self._send(lambda shelf: shelf.put("progress", round(fraction * 100, 1)))

    def close(self, *, in_a_hurry: bool) -> None:
        wait([self._sender.submit(lambda: None)], timeout=0 if in_a_hurry else _PATIENCE_SECONDS)
        self._sender.shutdown(wait=False, cancel_futures=True)
