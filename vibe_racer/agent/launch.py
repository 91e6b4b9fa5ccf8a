"""How the binary is started: the same settings and variables for a lap, a check and `radio`."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vibe_racer import files
from vibe_racer.agent import binary
from vibe_racer.guard.policy import Policy
from vibe_racer.processes.reaper import TAG


@dataclass(frozen=True)
class Setting:
    """Where a session, or a confined command, runs."""

    policy: Policy
    sandbox: dict[str, Any] | None
    env: dict[str, str]
    private: Path
    """A folder that the agent cannot reach, for the files that start the binary."""
    tag: str


def environment(setting: Setting) -> dict[str, str]:
    """To be laid over this process's own."""
    return {
        # The binary would retry a bad key for three minutes. We do the waiting, where it can be seen.
        "CLAUDE_CODE_MAX_RETRIES": os.environ.get("CLAUDE_CODE_MAX_RETRIES", "2"),
        binary.UNSET: " ".join(name for name in os.environ if binary.is_ours(name) and name.isidentifier()),
        **setting.env,
        **binary.PINNED,
        "CLAUDE_CODE_TMPDIR": str(setting.policy.scratch),
        "VIBE_RACER_CLAUDE": str(binary.path()),
        TAG: setting.tag,
    }


def settings_file(setting: Setting, **more: Any) -> Path:
    """A file, because arguments are visible to every user of the machine."""
    settings = {
        **more,
        "env": binary.PINNED,
        "disableAllHooks": False,
        "disableSkillShellExecution": True,
        "enableAllProjectMcpServers": setting.policy.trust_mcp,
        "sandbox": setting.sandbox or {"enabled": False},
    }
    return write(setting, "settings.json", json.dumps(settings))


def write(setting: Setting, name: str, text: str) -> Path:
    path = setting.private / name
    files.write_text(path, text, mode=0o600, durable=False)
    return path
