"""One turn of a task's flow, from the moment that a process holds the task until it lets go."""

import threading
from dataclasses import dataclass, field

from vibe_racer.sessions.budget import Pool
from vibe_racer.tasks.lock import Hold
from vibe_racer.tasks.reporting import Listener
from vibe_racer.tasks.task import Task


@dataclass(frozen=True)
class TaskRun:
    """What the process that holds the task brings to its flow."""

    task: Task
    hold: Hold
    retry: bool
    """Whether a task in error is to redo the step that failed."""
    was_resumed: bool = True
    """Whether it comes from the UI's Resume or Retry, so that a form may have been filled in."""
    listener: Listener = lambda event: None
    stop: threading.Event = field(default_factory=threading.Event)
    drive_pool: Pool = field(default_factory=Pool)
