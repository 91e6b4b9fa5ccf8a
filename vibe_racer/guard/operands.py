"""The files that a shell command names. The sandbox holds for the ones that it does not name."""

import glob
import os
import re
from itertools import islice
from pathlib import Path

from vibe_racer.guard import paths
from vibe_racer.guard.policy import Denied, Policy
from vibe_racer.guard.shell import UNKNOWN

_SYSTEM = tuple(
    Path(name).resolve()
    for name in """
        /usr /bin /sbin /lib /lib64 /opt /nix /snap /System /Library /Applications /etc/os-release /etc/ssl
        /proc/cpuinfo /proc/meminfo /proc/version /dev/zero /dev/random /dev/urandom
    """.split()  # noqa: SIM905
)
_TMP = Path("/tmp").resolve()
_STREAMS = re.compile(r"/dev/(?:null|stdin|stdout|stderr|tty|fd/\d+)$")
_TEXT_ONLY = ("echo", "printf", "tr", "expr", "basename", "dirname", "which", "type", "command", "test", "[")
_NAMES_ONLY = ("ls", "stat", "find", "fd", "tree", "du")
_PATTERN_FIRST = ("grep", "egrep", "fgrep", "rg", "ag", "sed", "awk", "gawk", "jq", "yq")
_TEXT_OPTION = re.compile(
    r"-(?:e|k|m|g|d|F|S|G|i?name|i?path|regex|-regexp|-grep|-glob|-exclude[\w-]*|-include|-ignore[\w-]*)$"
)
_COUNTS = ("-A", "-B", "-C", "-t", "--type", "--max-count")
_CHANGES_ALL = ("rm", "rmdir", "mv", "touch", "mkdir", "tee", "truncate", "shred", "unlink", "chmod")
_CHANGES_LAST = ("cp", "ln", "install")


def _expansions(policy: Policy, word: str, cwd: Path) -> list[str]:
    """A word with what its wildcards match. What follows an unknown part cannot be placed."""
    known = word.partition(UNKNOWN)[0]
    if not known or len(known) > 1000 or "\n" in known or "\0" in known:
        return []
    if not 0 < len(re.findall(r"[*?\[]+", known)) <= 3 or " " in known:
        return [known]
    pattern = re.sub(r"^~(?=/)", glob.escape(str(policy.home)), known)
    return [known, *islice(glob.iglob(pattern, root_dir=cwd), 100)]  # noqa: PTH207


def _is_open(policy: Policy, path: Path) -> bool:
    if paths.within(path, policy.worktree, policy.scratch, *policy.writable):
        return True
    return paths.within(path, _TMP) and not paths.within(path, policy.home, *policy.private)


def check_read(policy: Policy, word: str, cwd: Path, *, name_only: bool = False) -> None:
    if word.startswith(("/dev/tcp/", "/dev/udp/")):
        raise Denied("The shell may not open network connections. Use the project's package manager.")
    for raw in [] if _STREAMS.match(word) else _expansions(policy, word, cwd):
        for path in paths.spellings(policy, raw, cwd):
            if not (name_only and paths.within(path, policy.worktree)):
                paths.require_no_secret(policy, path, raw)
            if _is_open(policy, path) or paths.is_opened(policy, path):
                continue
            personal = paths.within(path, policy.home, *policy.private)
            # What does not exist, such as /api/users, is no path of this machine's.
            if personal or (os.path.lexists(path) and not paths.within(path, *_SYSTEM)):
                raise paths.outside(policy, raw)


def check_write(policy: Policy, word: str, cwd: Path) -> None:
    check_read(policy, word, cwd)
    for raw in [] if _STREAMS.match(word) else _expansions(policy, word, cwd):
        for path in paths.spellings(policy, raw, cwd):
            paths.require_not_ours(policy, path, raw)
            if not _is_open(policy, path) or path == _TMP:
                raise paths.outside(policy, raw)


def _file_words(name: str, arguments: list[str]) -> list[str]:
    """The arguments that can be paths: not patterns, scripts or messages."""
    pattern_due = name in _PATTERN_FIRST and not {"-e", "-f", "--regexp", "--files"} & set(arguments)
    words = []
    for previous, word in zip(["", *arguments], arguments, strict=False):
        if word.startswith("-"):
            option, _, value = word.partition("=")
            words += [] if _TEXT_OPTION.match(option) else [value]
        elif _is_text(name, previous, word):
            continue
        elif pattern_due:
            pattern_due = False
        else:
            words.append(word.partition(":")[2] or word if name == "git" else word)
    return [word for word in words if word]


def _is_text(name: str, previous: str, word: str) -> bool:
    if name in _PATTERN_FIRST:
        takes_text = previous not in ("-F", "-S", "-G") or "awk" in name
        return previous in _COUNTS or (takes_text and bool(_TEXT_OPTION.match(previous)))
    if name in ("find", "git", "pytest"):
        return bool(_TEXT_OPTION.match(previous))
    return (
        word == "/" and previous.startswith("-") and name not in (*_CHANGES_ALL, *_CHANGES_LAST, *_NAMES_ONLY)
    )


def check(policy: Policy, name: str, arguments: list[str], cwd: Path) -> None:
    if name in _TEXT_ONLY:
        return
    if name == "git" and arguments[:1] == ["grep"]:
        name = "grep"
        arguments = arguments[1:]
    words = _file_words(name, arguments)
    in_place = name in ("sed", "perl") and any(
        re.match(r"-[a-zA-Z]*i|--in-place", word) for word in arguments
    )
    changed = words if name in _CHANGES_ALL or in_place else words[-1:] if name in _CHANGES_LAST else []
    name_only = name in _NAMES_ONLY or (name == "git" and arguments[:1] in (["check-ignore"], ["ls-files"]))
    for word in dict.fromkeys(words):
        check_read(policy, word, cwd, name_only=name_only)
    for word in dict.fromkeys(changed):
        check_write(policy, word, cwd)
        if name in ("rm", "mv") and (name, word) != ("mv", words[-1]) and _holds_the_task(policy, word, cwd):
            raise Denied(f"{word} holds this task's own documents. Remove the files that you mean, by name.")


def _holds_the_task(policy: Policy, word: str, cwd: Path) -> bool:
    return any(paths.within(policy.plan_folder, path) for path in paths.spellings(policy, word, cwd))
