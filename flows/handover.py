"""Telling this machine's worker about a task. Nothing here imports Prefect, and any thread may call it."""

import signal
from contextlib import suppress

import psutil

from vibe_racer.flows.records import Wanted
from vibe_racer.flows.server import local
from vibe_racer.tasks.task import Folder

BELL = signal.SIGUSR1


def align() -> None:
    """Have the runs brought in line with their tasks' files now, after an operation.

    The worker does that by itself within seconds, and when it starts, so nothing is started for this.
    """
    daemon = local.worker_daemon()
    # The signal would end a worker that is not listening for it yet.
    if daemon.record.get("has_bell") and (process := daemon.process()):
        with suppress(psutil.Error):
            process.send_signal(BELL)


def hand_over(task: Folder, *, retry: bool = False) -> None:
    """Have the worker drive the task if it is ready, even after a Cancel. It returns without waiting.

    With `retry`, a task in error redoes the step that failed.
    """
    task.records.save(Wanted(retry))
    local.ensure(refresh_login=False)
    align()
