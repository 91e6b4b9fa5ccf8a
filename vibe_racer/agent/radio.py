"""An interactive `claude` under the same guard and sandbox as a lap."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from pydantic import TypeAdapter

from vibe_racer import files
from vibe_racer.agent import binary, launch
from vibe_racer.agent.request import Setting
from vibe_racer.guard import sandbox
from vibe_racer.guard.policy import Policy


def talk(setting: Setting, system: str, model: str | None, audit_log: Path) -> int:
    policy, setup = setting.policy, setting.private / "guard.json"
    files.write_record(
        setup, policy=TypeAdapter(Policy).dump_python(policy, mode="json"), audit=str(audit_log)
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
