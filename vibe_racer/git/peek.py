"""The read-only questions that every command asks at start-up.

These call git directly: importing GitPython would take a third of the time allowed for `pitwall`.
"""

import glob
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vibe_racer.errors import Problem
from vibe_racer.git import settings

BRANCH_PREFIX = "vibe-racer/"
ARCHIVE = "refs/vibe-racer/landed/"
"""Where the branch of a task that landed without its folder is kept, once it has been cleaned."""
OLDEST = "2.31"


@dataclass(frozen=True)
class Checkout:
    top: Path
    common_dir: Path


def _run(folder: Path, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]
    env = os.environ | settings.trusted_variables()
    try:
        return subprocess.run(command, input=stdin, capture_output=True, env=env)
    except FileNotFoundError:
        raise Problem(f"git is not installed, or not on PATH. Install git {OLDEST} or later.") from None


def ask(folder: Path, *arguments: str, stdin: bytes = b"") -> str | None:
    """git's answer, or None when it says no."""
    result = _run(folder, *arguments, stdin=stdin)
    return os.fsdecode(result.stdout).rstrip("\n") if result.returncode == 0 else None


def locate(folder: Path) -> Checkout:
    result = _run(folder, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
    if result.returncode:
        said = os.fsdecode(result.stderr).strip()
        raise Problem(
            f"{folder} is not inside a git repository that can be used. Run `git init` first.\n{said}"
        )
    if result.stdout.startswith(b"--path-format"):  # an older git echoes the option that it does not know
        raise Problem(f"This is {version()}. vibe-racer needs git {OLDEST} or later.")
    top, common_dir = os.fsdecode(result.stdout).splitlines()
    return Checkout(Path(top).resolve(), Path(common_dir).resolve())


def task_branches(folder: Path) -> dict[str, Path | None]:
    """Each task branch by its folder name, with the place where it is checked out."""
    listing = ask(
        folder, "for-each-ref", "--format=%(refname:lstrip=3) %(worktreepath)", f"refs/heads/{BRANCH_PREFIX}"
    )
    pairs = (line.partition(" ") for line in (listing or "").splitlines())
    return {name: Path(path) if path else None for name, _, path in pairs}


def task_folders(plans_dir: str) -> str:
    """A glob for every task's folder."""
    return f"{glob.escape(plans_dir)}/[0-9][0-9][0-9][0-9]_*"


def without_task_folders(plans_dir: str) -> str:
    """A pathspec that leaves them all out."""
    return f":(exclude,glob){task_folders(plans_dir)}/**"


def branch_tips(folder: Path) -> dict[str, str]:
    """The commit of each branch, local or remote, by its short name."""
    listing = ask(
        folder, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads", "refs/remotes"
    )
    return dict(line.split(" ") for line in (listing or "").splitlines())


def code_differs(top: Path, one: str, other: str, plans_dir: str) -> bool:
    """Outside the tasks' folders. A commit that is gone differs from nothing."""
    paths = (".", without_task_folders(plans_dir))
    return bool(ask(top, "diff-tree", "-r", "--name-only", one, other, "--", *paths))


def _is_reverted(folder: Path, commit: str, tip: str) -> bool:
    """A revert that was itself reverted does not count."""
    reverts = ask(folder, "rev-list", f"--grep=^This reverts commit {commit}", f"{commit}..{tip}", "--") or ""
    return any(not _is_reverted(folder, revert, tip) for revert in reverts.split())


def has_change_of(folder: Path, tip: str, commit: str) -> bool:
    """Whether `tip` has the commit, or a copy such as `git pull --rebase` makes, and has not reverted it."""
    # A copy keeps its author's time and its subject, even where its patch has to differ.
    listing = ("log", "--no-show-signature", "--format=%H %at %ae %s")
    marks = (ask(folder, *listing, "-1", commit, "--") or "").partition(" ")[2]
    since = ask(folder, *listing, tip, "--not", f"{commit}^@", "--") or ""
    entries = (line.partition(" ") for line in since.split("\n"))
    copies = [name for name, _, other in entries if marks and other == marks]
    return any(not _is_reverted(folder, copy, tip) for copy in copies)


def read_blobs(folder: Path, names: list[str], *, follow_links: bool = False) -> list[bytes | None]:
    """The content of each `revision:path`, in one call. It is None for what is not a file there."""
    if not names:
        return []
    options = ["--batch", "--follow-symlinks"] if follow_links else ["--batch"]
    lines = "".join(name.replace("\n", "?") + "\n" for name in names)
    output = _run(folder, "cat-file", *options, stdin=os.fsencode(lines)).stdout
    blobs: list[bytes | None] = []
    position = 0
    for _ in names:
        end = output.index(b"\n", position)
        header = output[position:end]
        size = header.rpartition(b" ")[2]
        position = end + 1
        content = None
        if size.isdigit():
            content = output[position : position + int(size)]
            position += int(size) + 1
        blobs.append(content if b" blob " in header else None)
    return blobs


def entries_of(top: Path, commit: str) -> dict[str, bool]:
    """Every path in a commit, and whether it is a file."""
    listing = ask(top, "ls-tree", "-r", "-t", "-z", commit) or ""
    entries = (entry.partition("\t") for entry in listing.split("\0") if entry)
    return {name: " blob " in facts for facts, _, name in entries}


def reader(folder: Path, revision: str) -> Callable[[str], bytes | None]:
    """A function that gives a file's content in `revision`, by its path."""
    return cache(lambda path: read_blobs(folder, [f"{revision}:{path}"])[0])


def commit_of(folder: Path, revision: str) -> str | None:
    return ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")


def has_object(folder: Path, name: str) -> bool:
    return ask(folder, "cat-file", "-e", "--end-of-options", name) is not None


def merge_base(folder: Path, commit: str, *others: str) -> str | None:
    """The newest commit that `commit` shares with any of the others."""
    return ask(folder, "merge-base", "--end-of-options", commit, *others)


def is_ancestor(folder: Path, older: str, newer: str) -> bool:
    return ask(folder, "merge-base", "--is-ancestor", "--end-of-options", older, newer) is not None


def current_branch(folder: Path) -> str | None:
    return ask(folder, "symbolic-ref", "--short", "HEAD")


def version() -> str:
    return ask(Path("/"), "--version") or ""


def is_tracked(top: Path, path: str) -> bool:
    return bool(ask(top, "ls-files", "--", f":(literal){path}"))


def has_changes(top: Path, path: str) -> bool:
    return bool(ask(top, "status", "--porcelain", "--", f":(literal){path}"))


def edited_files(top: Path, folders: list[str]) -> list[str]:
    """The files in those folders that are modified or new."""
    paths = [f":(literal){folder}" for folder in folders]
    modified = ask(top, "diff", "HEAD", "--name-only", "--diff-filter=M", "-z", "--", *paths)
    new = ask(top, "ls-files", "--others", "--exclude-standard", "-z", "--", *paths)
    return [path for path in f"{modified or ''}\0{new or ''}".split("\0") if path]


def task_names_in_use(top: Path, base: str, plans_dir: str) -> list[str]:
    """Those of the task branches, here and on any remote, and of the folders that `base` has."""
    patterns = (f"refs/heads/{BRANCH_PREFIX}", f"refs/remotes/*/{BRANCH_PREFIX}*", ARCHIVE)
    refs = ask(top, "for-each-ref", "--format=%(refname)", *patterns)
    merged = ask(top, "ls-tree", "--name-only", f"{base}:{plans_dir}")
    return [line.rpartition("/")[2] for line in f"{refs or ''}\n{merged or ''}".split("\n")]


def with_upstream(folder: Path, branch: str) -> list[str]:
    """The commits at which a branch stands, here and on its remote."""
    names = (branch, f"{branch}@{{upstream}}", f"origin/{branch}")
    return list(dict.fromkeys(commit for name in names if (commit := commit_of(folder, name))))


def commits_behind(folder: Path, branch: str) -> int:
    """How many commits its upstream had, when last fetched, that the branch lacks."""
    return int(
        ask(folder, "rev-list", "--count", "--end-of-options", f"{branch}..{branch}@{{upstream}}") or 0
    )


def is_ignored(top: Path, path: str) -> bool:
    return ask(top, "check-ignore", "--quiet", "--no-index", "--", path) is not None


def detect_base(folder: Path) -> str:
    """The trunk: the remote's default branch, unless another trunk has left it behind."""
    refs = ask(folder, "for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2)", "refs/heads")
    local = [name for name in (refs or "").splitlines() if not name.startswith(BRANCH_PREFIX)]
    current = current_branch(folder)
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
