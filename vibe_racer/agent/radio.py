"""An interactive `claude` under the same guard and sandbox as a lap."""

import os
import shlex
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from vibe_racer import files
from vibe_racer.agent import binary, launch, surroundings
from vibe_racer.agent.launch import Setting
from vibe_racer.guard import sandbox
from vibe_racer.guard.policy import Policy, Rights
from vibe_racer.sandbox.site import Site


def talk(site: Site, rights: Rights, system: str, audit_log: Path, calls_log: Path) -> int:
    """Hand the terminal to `claude`. Each call that the guard allows is added to `calls_log`, as JSON."""
    policy = surroundings.policy_for(site, rights)
    policy = replace(policy, tools=tuple(dict.fromkeys([*policy.tools, "Edit"])))
    with surroundings.setting(site, policy) as setting:
        return _run(setting, system, site.settings.models.get("default"), audit_log, calls_log)


def _run(setting: Setting, system: str, model: str | None, audit_log: Path, calls_log: Path) -> int:
    policy, setup = setting.policy, setting.private / "guard.json"
    files.write_record(
        setup,
        policy=TypeAdapter(Policy).dump_python(policy, mode="json"),
        audit=str(audit_log),
        calls=str(calls_log),
    )
    # -I: the worktree's own modules, and its PYTHONPATH, must not stand in for ours.
    guard = shlex.join([sys.executable, "-I", "-m", "vibe_racer.guard.hook", str(setup)])
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": guard, "onFailure": "block"}]}]}
    settings = launch.settings_file(
        setting, **binary.user_settings(), hooks=hooks, permissions={"deny": sandbox.READ_RULES}
    )
    command = [
        str(binary.launcher()),
        f"--settings={settings}",
        "--permission-mode=acceptEdits",  # the guard has judged each edit, and the operator is watching
        f"--tools={','.join(policy.tools)}",
        f"--append-system-prompt-file={launch.write(setting, 'system.md', system)}",
        *(
            ["--setting-sources=project"]
            if policy.trust_mcp
            else ["--setting-sources=", "--strict-mcp-config"]
        ),
        *([f"--model={model}"] if model else []),
    ]
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the conversation
    try:
        return subprocess.call(command, cwd=policy.cwd, env=os.environ | launch.environment(setting))
    finally:
        signal.signal(signal.SIGINT, previous)
