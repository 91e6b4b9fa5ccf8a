"""The read-only questions that every command asks at start-up.

These call git directly: importing GitPython would take a third of the time allowed for `pitwall`.
"""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from vibe_racer.errors import Problem

BRANCH_PREFIX = "vibe-racer/"


@dataclass(frozen=True)
class Checkout:
    top: Path
    common_dir: Path


def _run(folder: Path, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", "-C", folder, *arguments], input=stdin, capture_output=True)
    except FileNotFoundError:
        raise Problem("git is not installed, or not on PATH. Install git 2.31 or later.") from None


def ask(folder: Path, *arguments: str) -> str | None:
    """git's answer, or None when it says no."""
    result = _run(folder, *arguments)
    return os.fsdecode(result.stdout).rstrip("\n") if result.returncode == 0 else None


def locate(folder: Path) -> Checkout:
    result = _run(folder, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
    if result.returncode:
        said = os.fsdecode(result.stderr).strip()
        raise Problem(
            f"{folder} is not inside a git repository that can be used. Run `git init` first.\n{said}"
        )
    top, common_dir = os.fsdecode(result.stdout).splitlines()
    return Checkout(Path(top).resolve(), Path(common_dir).resolve())


def task_branches(folder: Path) -> dict[str, Path | None]:
    """Each task branch by its folder name, with the place where it is checked out."""
    listing = ask(
        folder, "for-each-ref", "--format=%(refname:lstrip=3) %(worktreepath)", f"refs/heads/{BRANCH_PREFIX}"
    )
    pairs = (line.partition(" ") for line in (listing or "").splitlines())
    return {name: Path(path) if path else None for name, _, path in pairs}


def read_blobs(folder: Path, names: list[str]) -> list[bytes | None]:
    """The content of each `revision:path`, in one call."""
    if not names:
        return []
    output = _run(folder, "cat-file", "--batch", stdin=os.fsencode("\n".join(names) + "\n")).stdout
    blobs: list[bytes | None] = []
    position = 0
    for _ in names:
        end = output.index(b"\n", position)
        size = output[position:end].rpartition(b" ")[2]
        blobs.append(output[end + 1 : end + 1 + int(size)] if size.isdigit() else None)
        position = end + 1 + (int(size) + 1 if size.isdigit() else 0)
    return blobs


def commit_of(folder: Path, revision: str) -> str | None:
    return ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")


def with_upstream(folder: Path, branch: str) -> list[str]:
    """The commits at which a branch stands, here and on its remote."""
    names = (branch, f"{branch}@{{upstream}}", f"origin/{branch}")
    return list(dict.fromkeys(commit for name in names if (commit := commit_of(folder, name))))


def detect_base(folder: Path) -> str:
    """The trunk: the remote's default branch, unless another trunk has left it behind."""
    refs = ask(folder, "for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2)", "refs/heads")
    local = [name for name in (refs or "").splitlines() if not name.startswith(BRANCH_PREFIX)]
    current = ask(folder, "symbolic-ref", "--short", "HEAD")
    default = ask(folder, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    trunks: list[str] = [
        name for name in ("main", "master", "trunk", "develop", "dev", "development") if name in local
    ]
    if default:
        name = default.removeprefix("origin/")
        trunks.insert(0, name if name in local else default)
    if not trunks:
        return current if current and (current in local or not local) else local[0] if local else "HEAD"
    best = trunks[0]
    for other in dict.fromkeys(trunks[1:]):
        counts = ask(folder, "rev-list", "--left-right", "--count", f"{best}...{other}", "--") or "0 0"
        behind, ahead = map(int, counts.split())
        if ahead and (
            not behind or (best in local and local.index(other) < local.index(best) and ahead > behind)
        ):
            best = other
    return best
