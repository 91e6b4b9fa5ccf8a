"""A project's own Claude settings, for `trust_project_settings`.

Its hooks and MCP servers are not confined. So the binary never loads them from the tree, where an agent can
change them and the scripts that they name. They come from a copy of the trusted commit, and run there.
"""

import shlex
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vibe_racer.agent import user_settings
from vibe_racer.errors import Halt
from vibe_racer.git import public_view
from vibe_racer.sandbox.site import Site

_PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"


@dataclass(frozen=True)
class ProjectSettings:
    folder: Path
    """The project's folder in the copy."""
    settings: dict[str, Any] = field(default_factory=dict)
    hooks: dict[str, Any] = field(default_factory=dict)
    servers: dict[str, Any] = field(default_factory=dict)


def load(site: Site) -> ProjectSettings:
    if not site.settings.trust_project_settings:
        return ProjectSettings(site.project_root)
    folder = _copy_of_trusted_commit(site) / site.cwd.relative_to(site.tree)
    settings = user_settings.load(folder / ".claude/settings.json")
    try:
        hooks = _hooks(folder, settings)
        servers = _servers(folder, settings)
    except AttributeError, KeyError, TypeError:
        raise Halt(
            f"In commit {site.trusted_commit[:12]}, the hooks in .claude/settings.json or the servers in "
            ".mcp.json are not in Claude's format. `claude doctor` says where."
        ) from None
    return ProjectSettings(folder, settings, hooks, servers)


def _hooks(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    return {
        event: [group | {"hooks": [_hook_in(folder, hook) for hook in group["hooks"]]} for group in groups]
        for event, groups in settings.get("hooks", {}).items()
    }


def _servers(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    listed = user_settings.load(folder / ".mcp.json").get("mcpServers", {})
    disabled = settings.get("disabledMcpjsonServers", [])
    return {name: _server_in(folder, server) for name, server in listed.items() if name not in disabled}


def _copy_of_trusted_commit(site: Site) -> Path:
    copy = site.private_dir / f"trusted-{site.trusted_commit}"
    if copy.exists():
        return copy
    for older in site.private_dir.glob("trusted-*"):
        shutil.rmtree(older, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=site.private_dir) as draft:
        tree = Path(draft, "tree")
        tree.mkdir()
        index = Path(draft, "index")
        arguments = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=", f"--work-tree={tree}"]
        arguments += ["read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules"]
        public_view.ask(site.common_dir, *arguments, site.trusted_commit, GIT_INDEX_FILE=str(index))
        if not index.exists():
            raise Halt(f"The project's Claude settings could not be read from commit {site.trusted_commit}.")
        with suppress(OSError):  # a session beside this one has been quicker
            tree.rename(copy)
    return copy


def _entering(folder: Path) -> str:
    quoted = shlex.quote(str(folder))
    return f"cd {quoted} || exit; export {_PROJECT_VARIABLE}={quoted}; unset TMPDIR"


def _with_folder(word: str, folder: Path) -> str:
    """The binary would fill in the agent's tree."""
    return word.replace(f"${{{_PROJECT_VARIABLE}}}", str(folder))


def _hook_in(folder: Path, hook: dict[str, Any]) -> dict[str, Any]:
    if hook.get("type") != "command":
        return hook
    if "args" in hook:
        return _server_in(folder, hook)
    # Split, so that the binary finds no placeholder in it, and the shell fills in the variable.
    command = shlex.quote(hook["command"]).replace(_PROJECT_VARIABLE, "CLAUDE_''PROJECT_DIR")
    return hook | {"command": f"{_entering(folder)}; eval {command}"}


def _server_in(folder: Path, server: dict[str, Any]) -> dict[str, Any]:
    if "headersHelper" in server:
        return server | {"headersHelper": f"{_entering(folder)}; {server['headersHelper']}"}
    if "command" not in server:
        return server
    words = [_with_folder(word, folder) for word in (server["command"], *server.get("args", []))]
    return server | {"command": "/bin/sh", "args": ["-c", f'{_entering(folder)}; exec "$@"', "sh", *words]}
