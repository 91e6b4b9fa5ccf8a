"""Run a shell command with a time limit, keeping the start and the end of its output.

The sandbox runs this file as a script, so it imports nothing but the standard library.
"""

import ctypes
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BufferedWriter

HEAD_BYTES = 2_000
TAIL_BYTES = 10_000
LOG_BYTES = 50 * 1024 * 1024
TIMED_OUT = 124
_PR_SET_DUMPABLE = 4


class _Output:
    """The start and the end of a command's output, and a copy of it in a log."""

    def __init__(self, log: BufferedWriter) -> None:
        self._log = log
        self._kept = b""
        self._total = 0

    def add(self, chunk: bytes) -> None:
        self._log.write(chunk[: max(LOG_BYTES - self._total, 0)])
        self._total += len(chunk)
        joined = self._kept + chunk
        self._kept = joined[:HEAD_BYTES] + joined[HEAD_BYTES:][-TAIL_BYTES:]

    def shortened(self) -> bytes:
        if self._total == len(self._kept):
            return self._kept
        # Whole lines only: a secret cut in two would no longer be recognised and masked.
        head = self._kept[:HEAD_BYTES].rpartition(b"\n")[0]
        tail = self._kept[HEAD_BYTES:]
        tail = tail.partition(b"\n")[2] or tail
        return b"%b\n[output shortened from %d bytes]\n%b" % (head, self._total, tail)


def _open_log(path: str | None) -> BufferedWriter:
    if path is None:
        return open(os.devnull, "wb")  # noqa: PTH123
    # A new file, so that a link which an agent left under this name is never followed.
    with suppress(FileNotFoundError):
        os.unlink(path)  # noqa: PTH108
    os.makedirs(os.path.dirname(path), exist_ok=True)  # noqa: PTH103, PTH120
    return open(path, "xb")  # noqa: PTH123


def run(
    command: str,
    seconds: float,
    cwd: str = ".",
    env: Mapping[str, str] | None = None,
    stop: Callable[[], bool] = lambda: False,
    log: str | None = None,
) -> tuple[int, bytes]:
    """The exit code and the shortened output. The file `log` gets all of it, up to `LOG_BYTES`."""
    with _open_log(log) as log_file:
        output = _Output(log_file)
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            in_time = _follow(process, output, time.monotonic() + seconds, stop)
        finally:
            end_group(process.pid)
    code = process.wait()
    if in_time:
        return code, output.shortened()
    return TIMED_OUT, output.shortened() + b"\n[stopped at the time limit of %g s]" % seconds


def _follow(
    process: subprocess.Popen[bytes], output: _Output, deadline: float, stop: Callable[[], bool]
) -> bool:
    """Collect the output until the process ends or is to be stopped. False if the deadline came first."""
    assert process.stdout is not None
    with process.stdout as pipe:
        while not stop():
            if time.monotonic() > deadline:
                return False
            ended = process.poll() is not None
            if ended:
                end_group(process.pid)  # or a server left in the background would hold the pipe open
            readable = select.select([pipe], [], [], 0 if ended else 0.05)[0]
            if readable and (chunk := os.read(pipe.fileno(), 1 << 16)):
                output.add(chunk)
            elif ended:
                break
            elif readable:
                time.sleep(0.002)  # it has closed its output, and is about to end
    return True


def end_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _serve(address: str) -> None:
    """Take a list of jobs from the socket at `address`, run each, and answer with a line of JSON for each.

    The commands can neither open this connection nor make another, so they cannot forge an answer.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # or they could reach in through /proc
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        for job in json.loads(connection.makefile("rb").readline()):
            try:
                code, output = run(**job)
            except OSError as error:
                code = 126
                output = f"The command could not be started: {error}".encode()
            answer = {"code": code, "output": output.decode(errors="replace")}
            connection.sendall(json.dumps(answer).encode() + b"\n")


if __name__ == "__main__":
    _serve(sys.argv[1])
