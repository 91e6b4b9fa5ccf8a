"""The decision on one tool call."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vibe_racer.guard import commands, paths
from vibe_racer.guard.policy import Denied, Policy

_WRITERS = ("Write", "Edit", "NotebookEdit")


def _check_pattern(policy: Policy, pattern: str, folder: Path) -> None:
    """A pattern can name a folder of its own, and leave through `..` or a {list}."""
    if ".." in re.split(r"[/{},]", pattern) or re.search(r"[{,][/~]", pattern):
        raise Denied("A pattern may not climb out of its folder. Give the folder as `path` instead.")
    fixed = re.split(r"[*?\[{]", pattern)[0].rpartition("/")
    paths.require_readable(policy, fixed[0] + fixed[1] or ".", folder)


def _check(policy: Policy, tool: str, arguments: Mapping[str, Any], cwd: Path) -> None:
    if tool == "StructuredOutput" or (policy.trust_mcp and tool.startswith("mcp__")):
        return
    if tool not in policy.tools:
        raise Denied(f"{tool} is not available in this lap. Use: {', '.join(policy.tools)}.")
    if tool == "Bash":
        if arguments.get("dangerouslyDisableSandbox"):
            raise Denied(
                "The sandbox stays on. If it blocks something that the work needs, tell the operator."
            )
        commands.check(policy, arguments["command"], cwd)
    require = paths.require_writable if tool in _WRITERS else paths.require_readable
    for field in ("file_path", "notebook_path", "path"):
        if arguments.get(field):
            require(policy, arguments[field], cwd)
    if tool in ("Glob", "Grep"):
        folder = paths.spellings(policy, arguments.get("path") or ".", cwd)[0]
        paths.require_searchable(policy, folder)
        _check_pattern(policy, arguments.get("pattern" if tool == "Glob" else "glob") or "", folder)


def refusal(policy: Policy, tool: str, arguments: Mapping[str, Any], cwd: Path) -> str | None:
    """Why the call is denied, or None to allow it. What cannot be judged is denied."""
    try:
        _check(policy, tool, arguments, cwd)
    except Denied as denied:
        return str(denied)
    except Exception as error:
        return f"The guard could not check this call ({type(error).__name__}). Try a simpler form of it."
    return None


def hook_answer(reason: str | None, *, grant: bool = True) -> dict[str, Any]:
    """The PreToolUse reply. Without `grant`, an allowed call is left to Claude's own permission prompt."""
    if not (reason or grant):
        return {}
    decision = {"permissionDecision": "deny" if reason else "allow", "permissionDecisionReason": reason or ""}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
