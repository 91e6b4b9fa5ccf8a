"""Run a shell command with a time limit, keeping the start and the end of its output.

The sandbox runs this file as a script, so it imports nothing but the standard library.
"""

import base64
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

HEAD_BYTES, TAIL_BYTES = 2_000, 10_000
TIMED_OUT = 124
REPORT = "vibe-racer-result"


def run(
    command: str,
    seconds: float,
    cwd: str = ".",
    env: Mapping[str, str] | None = None,
    stop: Callable[[], bool] = lambda: False,
) -> tuple[int, bytes]:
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
    assert process.stdout is not None
    deadline, output, total, late = time.monotonic() + seconds, b"", 0, False
    with process.stdout as pipe:
        while not (late := time.monotonic() > deadline) and not stop():
            if ended := process.poll() is not None:
                _end_group(process.pid)  # or a server left in the background would hold the pipe open
            readable = select.select([pipe], [], [], 0 if ended else 0.05)[0]
            if chunk := os.read(pipe.fileno(), 1 << 16) if readable else b"":
                total, output = total + len(chunk), output + chunk
                output = output[:HEAD_BYTES] + output[HEAD_BYTES:][-TAIL_BYTES:]
            elif ended:
                break
            elif readable:
                time.sleep(0.005)
    _end_group(process.pid)
    code = process.wait()
    if total > len(output):
        # Whole lines only: a secret cut in two would no longer be recognised and masked.
        head, tail = output[:HEAD_BYTES].rpartition(b"\n")[0], output[HEAD_BYTES:]
        output = b"%b\n[output shortened from %d bytes]\n%b" % (head, total, tail.partition(b"\n")[2] or tail)
    return (
        (TIMED_OUT, output + b"\n[stopped at the time limit of %g s]" % seconds) if late else (code, output)
    )


def _end_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    _code, _output = run(base64.b64decode(sys.argv[1]).decode(), float(sys.argv[2]))
    print(REPORT, _code, base64.b64encode(_output).decode() or "=")
