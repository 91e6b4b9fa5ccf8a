"""Starting a process in milliseconds, as a fork of one that has done its imports."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn


def _child(work: Callable[[str], None], argument: str) -> NoReturn:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        work(argument)
    except BaseException:
        traceback.print_exc()
    sys.stdout.flush()
    os._exit(0)


def _serve(work: Callable[[str], None], pipe: int) -> NoReturn:
    """Until the other end closes, which it does when its process dies."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system then reaps the children
    with os.fdopen(pipe) as requests:
        for line in requests:
            if os.fork() == 0:
                os.close(pipe)
                _child(work, line.strip())
    os._exit(0)


class Launcher:
    """Make it before any thread is started: a fork is safe only in a process that has just one.

    `multiprocessing`'s fork server would listen on a socket in /tmp, for anything that can reach it.
    """

    def __init__(self, work: Callable[[str], None]) -> None:
        reader, self._writer = os.pipe()
        gc.freeze()  # so that a collection in a child does not copy the memory that it shares
        if os.fork() == 0:
            os.close(self._writer)
            _serve(work, reader)
        os.close(reader)

    def start(self, argument: str) -> None:
        os.write(self._writer, f"{argument}\n".encode())
