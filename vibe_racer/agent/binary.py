"""The `claude` binary in the SDK's wheel, and the user's login for it."""

import os
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vibe_racer import files
from vibe_racer.agent import user_settings
from vibe_racer.errors import Halt
from vibe_racer.home import private_folder
from vibe_racer.processes.environment import trusted

_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
PINNED = {
    "CLAUDE_CODE_SIMPLE": "0",  # 1 silently turns hooks off
    "CLAUDE_CODE_SAFE_MODE": "0",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",
    "CLAUDE_CODE_HARBOR_KITE": "0",  # no socket through which a command could send the session messages
}
UNSET = "VIBE_RACER_UNSET"


def path() -> Path:
    package = find_spec("claude_agent_sdk")
    assert package and package.origin
    return Path(package.origin).parent / "_bundled" / "claude"


@cache
def launcher() -> Path:
    """The SDK can add variables but not remove them, so the binary starts through this script."""
    script = private_folder("bin") / "claude"
    files.write_text(
        script, f'#!/bin/sh\nunset ${UNSET} {UNSET}\nexec "$VIBE_RACER_CLAUDE" "$@"\n', mode=0o700
    )
    return script


def is_ours(name: str) -> bool:
    """One that would let a child reach the Prefect server or the notification URLs, or only we want."""
    return name.startswith(
        ("PREFECT_", "VIBE_RACER_PREFECT_", "VIBE_RACER_NOTIFY", "PYDANTIC_DISABLE_PLUGINS")
    )


def config_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").resolve()


def settings() -> dict[str, Any]:
    return user_settings.load(config_dir() / "settings.json")


@cache
def require_login() -> None:
    """Costs nothing. A login in the macOS Keychain is known only to the binary, so ask it."""
    variables = trusted(os.environ | user_settings.variables(settings()))
    if any(map(variables.get, _KEYS)) or "apiKeyHelper" in settings():
        return
    answer = subprocess.run(
        [path(), "auth", "status"], capture_output=True, cwd=private_folder("bin"), env=variables, timeout=60
    )
    if answer.returncode:
        raise Halt(f"Claude is not logged in. Run `{path()} auth login`, or set ANTHROPIC_API_KEY.")
