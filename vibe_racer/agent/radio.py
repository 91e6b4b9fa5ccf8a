"""An interactive `claude` under the same guard and sandbox as a lap."""

import json
import shlex
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from vibe_racer.agent import binary, project_settings, surroundings
from vibe_racer.agent.launch import Launch
from vibe_racer.guard.policy import Policy, Rights
from vibe_racer.sandbox.site import Site


def talk(site: Site, rights: Rights, system: str, audit_log: Path, calls_log: Path) -> int:
    """Hand the terminal to `claude`. Each call that the guard allows is added to `calls_log`, as JSON."""
    policy = surroundings.policy_for(site, rights)
    policy = replace(policy, tools=tuple(dict.fromkeys([*policy.tools, "Edit"])))
    project = project_settings.load(site)
    with surroundings.for_session(site, policy, project) as launch:
        guard = _guard_hook(launch, policy, audit_log, calls_log)
        hooks = project.hooks | {"PreToolUse": [guard, *project.hooks.get("PreToolUse", [])]}
        command = [
            str(binary.launcher()),
            f"--settings={launch.settings_file(hooks=hooks)}",
            "--setting-sources=",
            "--strict-mcp-config",
            "--permission-mode=acceptEdits",  # the guard has judged each edit, and the operator is watching
            f"--tools={','.join(policy.tools)}",
            f"--disallowedTools={','.join(surroundings.dotenv_rules(policy))}",
            f"--append-system-prompt-file={launch.write('system.md', system)}",
        ]
        if project.servers:
            servers = launch.write("mcp.json", json.dumps({"mcpServers": project.servers}))
            command.append(f"--mcp-config={servers}")
        if model := site.settings.models.get("default"):
            command.append(f"--model={model}")
        if effort := site.settings.effort.get("default"):
            command.append(f"--effort={effort}")
        previous: dict[signal.Signals, Any] = {
            signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None)
        }  # it is the conversation's
        for code in (signal.SIGTERM, signal.SIGHUP):  # a closed terminal must not look like a crash
            previous[code] = signal.signal(code, lambda number, _: sys.exit(128 + number))
        try:
            return subprocess.call(command, cwd=site.cwd, env=launch.environment())
        finally:
            for code, handler in previous.items():
                signal.signal(code, handler)


def _guard_hook(launch: Launch, policy: Policy, audit_log: Path, calls_log: Path) -> dict[str, Any]:
    setup = {
        "policy": TypeAdapter(Policy).dump_python(policy, mode="json"),
        "audit": str(audit_log),
        "calls": str(calls_log),
    }
    # -I: it starts in the tree, whose modules must not stand in for ours.
    module = [sys.executable, "-I", "-m", "vibe_racer.guard.hook"]
    command = shlex.join([*module, str(launch.write("guard.json", json.dumps(setup)))])
    return {"hooks": [{"type": "command", "command": command, "onFailure": "block"}]}
