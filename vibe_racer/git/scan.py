"""The secret scan of what is staged. It names the file and the line, never the value."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.errors import Halt
from vibe_racer.git.repo import PLAIN_DIFF, LinkedRepo


@dataclass(frozen=True)
class Leak:
    path: str
    line: int
    kind: str


def leaks_in(diff: Iterable[bytes]) -> Iterator[Leak]:
    """In the added lines of a diff with no context."""
    path, number, in_hunk = "", 0, False
    for line in diff:
        if line.startswith(b"diff --git "):
            in_hunk = False
        elif line.startswith(b"@@ ") and (hunk := re.search(rb" \+(\d+)", line)):
            number, in_hunk = int(hunk[1]), True
        elif not in_hunk and line.startswith(b"+++ "):
            name = line[4:].rstrip(b"\t\n")
            if name.startswith(b'"'):
                name = name[1:-1].decode("unicode_escape").encode("latin-1")
            path = os.fsdecode(name[2:])
        elif in_hunk and line.startswith(b"+"):
            text = line.decode("latin-1").replace("\0", "")  # so that UTF-16 is read too
            if len(text) > 20 and secrets.ALLOW_MARKER not in text:
                yield from (Leak(path, number, kind) for _, kind in secrets.find(text))
            number += 1


def _gitleaks(repo: LinkedRepo) -> list[Leak]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        command = ["gitleaks", "protect", "--staged", "--redact", "--exit-code=0", f"--report-path={report}"]
        # From the user's checkout, since gitleaks and git take rules and helpers from where they start.
        env = os.environ | repo.env | {"GIT_WORK_TREE": str(repo.checkout)}
        result = subprocess.run(command, cwd=repo.checkout, env=env, capture_output=True, timeout=600)
        if result.returncode or not report.exists():
            raise Halt(f"gitleaks failed, so nothing was committed:\n{os.fsdecode(result.stderr)[-2000:]}")
        return [Leak(f["File"], f["StartLine"], f["RuleID"]) for f in json.loads(report.read_bytes())]


def _is_allowed(repo: LinkedRepo, path: str, line: int | None = None) -> bool:
    lines = repo.raw("cat-file", "blob", f":0:{path}").split(b"\n")
    return any(secrets.ALLOW_MARKER.encode() in text for text in (lines[line - 1 : line] if line else lines))


def _in_new_files(repo: LinkedRepo, leaks: list[Leak]) -> list[Leak]:
    """A file that was only moved or copied adds nothing that the last commit does not hold."""
    if not leaks:
        return []
    committed = {entry.split(maxsplit=3)[2] for entry in repo.names("ls-tree", "-r", "-z", "HEAD")}
    staged = (entry.partition("\t") for entry in repo.names("ls-files", "-z", "--stage"))
    old = {path for details, _, path in staged if details.split()[1] in committed}
    return [leak for leak in leaks if leak.path not in old]


def scan_staged(repo: LinkedRepo) -> list[Leak]:
    added = repo.names("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=A", "-z")
    named = [path for path in added if secrets.is_secret_file(path) and not _is_allowed(repo, path)]
    leaks = [Leak(path, 1, "the name of a secret file") for path in named]
    leaks += leaks_in(
        repo.stream("diff", "--cached", "--text", "--unified=0", "--inter-hunk-context=0", "-M", *PLAIN_DIFF)
    )
    leaks = _in_new_files(repo, leaks)
    if not leaks and shutil.which("gitleaks", path=repo.env["PATH"]):
        leaks = [leak for leak in _gitleaks(repo) if not _is_allowed(repo, leak.path, leak.line)]
        leaks = _in_new_files(repo, leaks)
    return leaks
