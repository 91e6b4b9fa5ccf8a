"""Background processes that outlive the command that starts them."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from vibe_racer import files

_MAX_LOG_BYTES = 5 << 20


@dataclass(frozen=True)
class Daemon:
    folder: Path
    name: str

    @property
    def log(self) -> Path:
        return self.folder / f"{self.name}.log"

    @property
    def record(self) -> dict[str, Any]:
        return files.read_record(self.folder / f"{self.name}.json")

    def note(self, **fields: Any) -> None:
        files.write_record(self.folder / f"{self.name}.json", **self.record | fields)

    def process(self) -> psutil.Process | None:
        """After a reboot the recorded id may be another program's, so the command line must match too."""
        with suppress(psutil.Error, KeyError):
            record = self.record
            process = psutil.Process(record["pid"])
            if process.cmdline()[1:] == record["arguments"] and process.cwd() == str(self.folder):
                return process
        return None

    def start(
        self,
        arguments: list[str],
        env: Mapping[str, str],
        listener: socket.socket | None = None,
        **fields: Any,
    ) -> None:
        """A `listener` becomes its standard input, so that it can be called on before it is ready."""
        is_long = self.log.exists() and self.log.stat().st_size > _MAX_LOG_BYTES
        with self.log.open("wb" if is_long else "ab") as log:
            child = subprocess.Popen(
                [sys.executable, *arguments],
                cwd=self.folder,
                env=env,
                stdin=listener.fileno() if listener else subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        files.write_record(self.folder / f"{self.name}.json", pid=child.pid, arguments=arguments, **fields)
        child.returncode = 0  # it is nobody's to wait for

    def is_busy(self) -> bool:
        """Whether it is running a command, which stopping it would cut short."""
        process = self.process()
        with suppress(psutil.Error):
            return process is not None and any(map(_is_running, process.children()))
        return False

    def stop(self) -> bool:
        if not (process := self.process()):
            return False
        with suppress(psutil.Error, ProcessLookupError):
            family = [process, *process.children(recursive=True)]
            os.killpg(process.pid, signal.SIGTERM)
            for _ in range(100):
                if not (
                    family := [member for member in psutil.wait_procs(family, 0.05)[1] if _is_running(member)]
                ):
                    break
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
        return True


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
