"""Ending the processes that we started, even after a SIGKILL of our own.

Each carries a random tag in its environment, which its children inherit. A watchdog waits on a pipe
that only we hold; when we die the pipe closes, and it ends whatever carries the tag.

macOS hides the environment of its own programs, such as `sh` and `sleep`. So a command's shell also holds
open a file that is named after the tag, and its children inherit that.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy import psutil

from vibe_racer.processes import environment

TAG = "VIBE_RACER_TAG"
_MARK_DESCRIPTOR = 9  # the highest that every shell can name


def mark(tag: str, folder: Path) -> str:
    """Shell text to put before a command. `folder` must be readable to it, and outlast it."""
    path = folder / f"{TAG}={tag}"
    path.touch()
    return f"exec {_MARK_DESCRIPTOR}<{shlex.quote(str(path))}; "


def _carries(process: psutil.Process, tag: str) -> bool:
    if variables := process.environ():
        return variables.get(TAG, "").startswith(tag)
    held = (Path(file.path).name for file in process.open_files() if file.fd == _MARK_DESCRIPTOR)
    return any(name.startswith(f"{TAG}={tag}") for name in held)


def reap(tag: str) -> None:
    """End every process whose tag begins with `tag`."""
    for _ in range(5):  # one may fork while we look
        found = False
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if pid != os.getpid() and _carries(process, tag):
                    for member in [process, *process.children(recursive=True)]:
                        with suppress(psutil.Error):
                            member.kill()
                    found = True
        if not found:
            return


@contextmanager
def watchdog(tag: str) -> Iterator[None]:
    dog = subprocess.Popen(
        ["/bin/sh", "-c", 'read line; exec "$0" -P -m "$1" "$2"', sys.executable, __name__, tag],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env=environment.trusted(os.environ),
        start_new_session=True,
    )
    try:
        yield
    finally:
        reap(tag)
        dog.kill()
        dog.communicate()


if __name__ == "__main__":
    reap(sys.argv[1])
