"""One working tree, and the way in which we run git there."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from git.cmd import Git

from vibe_racer.errors import Halt

# An agent can edit hooks and would then run outside the sandbox; laps.hooks runs them inside it.
_SAFE = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false", "gc.auto=0")
_OPTIONS = [part for setting in (*_SAFE, "maintenance.auto=false") for part in ("-c", setting)]
_LOCK_WAIT_SECONDS = 3
PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")


class GitError(Halt):
    pass


def literal(path: str) -> str:
    return f":(literal){path}"


class Repo:
    def __init__(self, top: Path, index: Path | None = None, excludes: Path | None = None) -> None:
        self.top, self.excludes = top, excludes
        self._options = [*_OPTIONS, *(["-c", f"core.excludesFile={excludes}"] if excludes else [])]
        self._git = Git(top)
        self.env = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
        if index:
            self.env["GIT_INDEX_FILE"] = str(index)

    def _start(self, arguments: tuple[str, ...]) -> Git.AutoInterrupt:
        # In a session of its own, Ctrl-C cannot cut git short, and nothing can wait on the terminal.
        process: Git.AutoInterrupt = self._git.execute(
            ["git", *self._options, *arguments],
            as_process=True,
            istream=subprocess.PIPE,
            env=self.env,
            start_new_session=True,
        )
        return process

    def raw(self, *arguments: str, stdin: bytes = b"", seconds: float = 900) -> bytes:
        patience = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            process = self._start(arguments)
            try:
                output, errors = process.communicate(stdin, timeout=seconds)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGTERM)
                raise GitError(f"`git {arguments[0]}` gave no answer within {seconds:g} s.") from None
            if process.returncode == 0:
                return bytes(output)
            said = os.fsdecode(errors or output).strip()
            if ".lock': File exists" not in said:
                raise GitError(f"`git {arguments[0]}` failed in {self.top}:\n{said}")
            if time.monotonic() > patience:
                lock = said.partition(".lock': File exists")[0].rpartition("'")[2] + ".lock"
                raise GitError(f"A git lock is in the way. If no git command is running, delete {lock}")
            time.sleep(0.1)

    def run(self, *arguments: str, stdin: bytes = b"", seconds: float = 900) -> str:
        return os.fsdecode(self.raw(*arguments, stdin=stdin, seconds=seconds)).rstrip("\n")

    def names(self, *arguments: str) -> list[str]:
        """The output of a command that was given -z."""
        return [name for name in self.run(*arguments).split("\0") if name]

    def stream(self, *arguments: str) -> Iterator[bytes]:
        process = self._start(arguments)
        yield from process.stdout
        errors = process.communicate()[1]
        if process.returncode:
            raise GitError(f"`git {arguments[0]}` failed in {self.top}:\n{os.fsdecode(errors)}")

    def succeeds(self, *arguments: str) -> bool:
        try:
            self.raw(*arguments)
        except GitError:
            return False
        return True

    @cached_property
    def git_dir(self) -> Path:
        return Path(self.run("rev-parse", "--absolute-git-dir"))

    @property
    def head(self) -> str:
        return self.run("rev-parse", "HEAD")

    def submodules(self) -> dict[str, str]:
        """Each submodule's name, by its path."""
        query = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        if not (self.top / ".gitmodules").is_file() or not self.succeeds(*query):
            return {}
        pairs = (entry.partition("\n") for entry in self.names(*query))
        return {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in pairs}
