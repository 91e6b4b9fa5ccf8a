"""Several commands for one start of the sandbox, handed over and answered through a socket."""

import json
import os
import shlex
import shutil
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from vibe_racer.processes import bounded
from vibe_racer.sandbox.commands import Command, Ran


class Batch:
    """Listens in `folder`, which the sandbox can read, for the one connection of `bounded` as a script."""

    def __init__(self, commands: Sequence[Command], seconds: float, cwd: Path, folder: Path) -> None:
        self.results: list[Ran] = []
        self.has_started = False
        self._jobs = [_job(command, seconds, cwd) for command in commands]
        self._received = b""
        self._socket: socket.socket | None = socket.socket(socket.AF_UNIX)
        self._socket.bind(str(folder / "batch"))
        self._socket.listen(1)
        script = shutil.copy(bounded.__file__, folder)  # our own package may lie in a closed folder
        python = os.path.realpath(sys.executable)
        self.line = shlex.join([python, "-I", "-S", str(script), str(folder / "batch")])
        """The shell line that runs the commands."""

    def descriptors(self) -> list[int]:
        """What to wait on before calling `advance`."""
        return [self._socket.fileno()] if self._socket else []

    def advance(self) -> None:
        assert self._socket is not None
        if not self.has_started:
            # The listener goes before any command runs, so that none can connect.
            with self._socket as listener:
                self._socket = listener.accept()[0]
            self.has_started = True
            with suppress(ConnectionError):
                self._socket.sendall(json.dumps(self._jobs).encode() + b"\n")
            return
        chunk = b""
        with suppress(ConnectionError):
            chunk = self._socket.recv(1 << 16)
        if not chunk:
            self.close()
        *lines, self._received = (self._received + chunk).split(b"\n")
        self.results += [Ran(**json.loads(line)) for line in lines]

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None


def _job(command: Command, seconds: float, cwd: Path) -> dict[str, Any]:
    log = str(command.log) if command.log else None
    return {"command": command.line, "seconds": seconds, "cwd": str(cwd), "log": log}
