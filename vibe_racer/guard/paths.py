"""Which files a session may read and write."""

import os
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.guard.policy import Denied, Policy

_ACCOUNTS = tuple(Path(name).resolve() for name in ("/etc/passwd", "/etc/shadow"))


def within(path: Path, *folders: Path) -> bool:
    text = f"{path}/"
    return any(text.startswith(f"{folder}/") for folder in folders)


def spellings(policy: Policy, raw: str, cwd: Path) -> tuple[Path, ...]:
    """Where a path leads. Some programs drop `..` before they follow links, and some after."""
    if raw == "~" or raw.startswith("~/"):
        raw = f"{policy.home}{raw[1:]}"
    joined = cwd / os.path.expanduser(raw)  # noqa: PTH111 - Path.expanduser raises for an unknown user
    routes = (joined, os.path.normpath(joined)) if ".." in raw else (joined,)
    return tuple(Path(os.path.realpath(route)) for route in routes)


def require_no_secret(policy: Policy, path: Path, raw: str) -> None:
    if within(path, *policy.credentials, *_ACCOUNTS):
        raise Denied(f"{raw} holds credentials, which no session may touch. Work without them.")
    if path in policy.public_files:
        return
    names = (path.name, Path(raw).name)
    if any(map(secrets.is_dotenv, names)) and not os.path.isdir(path):  # noqa: PTH112 - never raises
        raise Denied(f"{raw} is a dotenv file and may hold secrets. Use a template such as .env.example.")


def outside(policy: Policy, raw: str) -> Denied:
    return Denied(
        f"{raw} is outside this task's worktree. Stay in {policy.worktree}, "
        f"and keep temporary files in {policy.scratch}."
    )


def is_opened(policy: Policy, path: Path) -> bool:
    """Opening a folder, such as the home folder, does not open the private ones inside it."""
    around = [folder for folder in policy.private if within(path, folder)]
    return any(
        within(path, opened) and all(within(opened, folder) for folder in around)
        for opened in policy.readable
    )


def require_readable(policy: Policy, raw: str, cwd: Path) -> None:
    for path in spellings(policy, raw, cwd):
        require_no_secret(policy, path, raw)
        if not (within(path, policy.worktree, policy.scratch, *policy.writable) or is_opened(policy, path)):
            raise outside(policy, raw)


def require_searchable(policy: Policy, folder: Path) -> None:
    """A search reads everything below its folder, and the sandbox does not confine it."""
    if within(folder, policy.worktree, policy.scratch):
        return
    if any(within(path, folder) and path.exists() for path in (*policy.credentials, *policy.private)):
        raise Denied(f"{folder} holds files that no session may read. Search a folder inside it.")


def require_not_ours(policy: Policy, path: Path, raw: str) -> None:
    if path.name.lower() == "state.yml" and within(path, policy.plan_folder.parent):
        raise Denied("state.yml belongs to the pipeline, which moves the task on by itself. Leave it alone.")
    if within(path, policy.worktree) and ".git" in str(path.relative_to(policy.worktree)).lower().split("/"):
        raise Denied(f"{raw} is git's own. The pipeline makes every commit; edit the project's files only.")


def require_writable(policy: Policy, raw: str, cwd: Path) -> None:
    for path in spellings(policy, raw, cwd):
        require_no_secret(policy, path, raw)
        require_not_ours(policy, path, raw)
        if not within(path, policy.worktree, policy.scratch, *policy.writable):
            raise outside(policy, raw)
        if policy.writes == "nothing":
            raise Denied("This step is read-only. Put what you found in your final message.")
        if policy.writes == "plan" and not within(path, policy.plan_folder):
            folder = policy.plan_folder.relative_to(policy.cwd)
            raise Denied(
                f"This lap writes only in {folder}/. Describe the change there instead of making it."
            )
