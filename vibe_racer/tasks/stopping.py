"""Ending a run early: by Ctrl-C in this process, or by Cancel or `drop` from another."""

import threading
import time
from dataclasses import dataclass, field

from vibe_racer.errors import Stopped
from vibe_racer.tasks.records import StopRequest
from vibe_racer.tasks.task import Folder


@dataclass(frozen=True)
class StopSignal:
    task: Folder
    event: threading.Event = field(default_factory=threading.Event)

    def is_set(self) -> bool:
        if not self.event.is_set() and self.task.records.has(StopRequest):
            self.event.set()
        return self.event.is_set()

    def sleep(self, seconds: float) -> None:
        """Raises `Stopped` as soon as the signal is set."""
        until = time.time() + seconds  # the wall clock goes on while a laptop sleeps
        while not self.is_set():
            if time.time() >= until:
                return
            self.event.wait(min(0.2, until - time.time()))
        raise Stopped
