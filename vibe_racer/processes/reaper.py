"""Ending the processes that we started, even after a SIGKILL of our own.

Each carries a random tag in its environment, which its children inherit. A watchdog waits on a pipe
that only we hold; when we die the pipe closes, and it ends whatever carries the tag.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vibe_racer.processes import environment

TAG = "VIBE_RACER_TAG"


def reap(tag: str) -> None:
    """End every process whose tag begins with `tag`."""
    import psutil

    for _ in range(5):  # one may fork while we look
        found = False
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.environ().get(TAG, "").startswith(tag) and pid != os.getpid():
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
