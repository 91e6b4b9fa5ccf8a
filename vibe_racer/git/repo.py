"""One working tree, and the way in which we run git there. Only this package runs git commands."""

import os
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property
from pathlib import Path

from git.cmd import Git

from vibe_racer.errors import Halt
from vibe_racer.git import settings

_LOCK_WAIT_SECONDS = 3
_LOCK_MESSAGE = ".lock': File exists"
PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")


class GitError(Halt):
    pass


def literal(path: str) -> str:
    return f":(literal){path}"


def nul_separated(entries: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{entry}\0" for entry in entries))


class Repo:
    """The user's own checkout."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.env = {
            **settings.trusted_variables(),
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_OPTIONAL_LOCKS": "0",
        }
        self._overrides = dict(settings.ALWAYS)
        self._git = Git(top)

    def _start(self, arguments: tuple[str, ...]) -> Git.AutoInterrupt:
        options = [part for key, value in self._overrides.items() for part in ("-c", f"{key}={value}")]
        # In a session of its own, Ctrl-C cannot cut git short, and nothing can wait on the terminal.
        process: Git.AutoInterrupt = self._git.execute(
            ["git", *options, *arguments],
            as_process=True,
            istream=subprocess.PIPE,
            env=self.env,
            start_new_session=True,
            # GitPython refuses `--file=-` and `--pathspec-from-file=-`, which keep text out of the arguments.
            allow_unsafe_options=True,
        )
        return process

    def raw(self, *arguments: str, stdin: bytes = b"", seconds: float = 900, or_code: int = 0) -> bytes:
        """git's output. An exit code other than 0 and `or_code` raises; a lock is waited for a little."""
        patience = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            process = self._start(arguments)
            try:
                output, errors = process.communicate(stdin, timeout=seconds)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGTERM)
                raise GitError(f"`git {arguments[0]}` gave no answer within {seconds:g} s.") from None
            if process.returncode in (0, or_code):
                return bytes(output)
            said = os.fsdecode(errors or output).strip()
            if _LOCK_MESSAGE not in said:
                raise GitError(f"`git {arguments[0]}` failed in {self.top}:\n{said}")
            if time.monotonic() > patience:
                lock = said.partition(_LOCK_MESSAGE)[0].rpartition("'")[2] + ".lock"
                raise GitError(f"A git lock is in the way. If no git command is running, delete {lock}")
            time.sleep(0.1)

    def run(self, *arguments: str, stdin: bytes = b"", seconds: float = 900) -> str:
        return os.fsdecode(self.raw(*arguments, stdin=stdin, seconds=seconds)).rstrip("\n")

    def names(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """The output of a command that was given -z."""
        return [name for name in self.run(*arguments, stdin=stdin).split("\0") if name]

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
    def config(self) -> dict[str, str]:
        """Every setting, with section and name in lower case."""
        pairs = (entry.partition("\n") for entry in self.names("config", "--list", "-z"))
        return {key: value if has_value else "true" for key, has_value, value in pairs}

    @property
    def head(self) -> str:
        return self.run("rev-parse", "HEAD")


class LinkedRepo(Repo):
    """A linked worktree of ours. An agent can write it, so git is told where its own folder is."""

    def __init__(self, top: Path, git_dir: Path, checkout: Path, excludes: Path | None = None) -> None:
        super().__init__(top)
        self.git_dir = git_dir
        self.checkout = checkout
        self.env |= {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(top)}
        self._overrides |= settings.anchored(self.config, checkout)
        self._overrides["core.sparseCheckout"] = (
            "false"  # a task has every file, whatever the user checks out
        )
        if excludes:
            self._overrides["core.excludesFile"] = str(excludes)

    def with_index(self, index: Path) -> LinkedRepo:
        """The same worktree, through an index of our own."""
        other = copy(self)
        other.env = self.env | {"GIT_INDEX_FILE": str(index)}
        return other
