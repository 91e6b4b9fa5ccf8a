"""What a task's runs said and did, as JSON lines in the data folder."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from vibe_racer.tasks.task import Folder


@dataclass(frozen=True)
class Event:
    task: int
    kind: str
    """lap, text, tool, denied, info, warning, error or summary."""
    text: str
    at: float = field(default_factory=time.time)


def append(task: Folder, event: Event) -> None:
    with (
        suppress(OSError),
        (task.private / "transcript.jsonl").open("a") as file,
    ):  # a full disk shows elsewhere
        file.write(json.dumps(asdict(event)) + "\n")


def replay(task: Folder, keep_waiting: Callable[[], bool]) -> Iterator[Event]:
    path = task.private / "transcript.jsonl"
    position = 0
    while True:
        more = keep_waiting()
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(position)
            while (line := file.readline()).endswith(b"\n"):
                position += len(line)
                with suppress(ValueError):  # a line that a crash cut short
                    yield Event(**json.loads(line))
        if not more:
            return
        time.sleep(0.1)
