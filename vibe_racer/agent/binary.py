"""The `claude` binary in the SDK's wheel, and the user's login for it."""

import json
import os
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vibe_racer import files
from vibe_racer.errors import Halt
from vibe_racer.home import private_folder

# Only these of the user's settings are passed on. The others could loosen the sandbox or add hooks.
_USER_KEYS = """
    env apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh forceLoginMethod forceLoginOrgUUID
    model modelOverrides effortLevel alwaysThinkingEnabled language
""".split()  # noqa: SIM905
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
PINNED = {
    "CLAUDE_CODE_SIMPLE": "0",  # 1 silently turns hooks off
    "CLAUDE_CODE_SAFE_MODE": "0",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",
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
    """A variable that would let a child reach the Prefect server or the notification URLs."""
    return name.startswith(("PREFECT_", "VIBE_RACER_PREFECT_", "VIBE_RACER_NOTIFY"))


def config_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").resolve()


def user_settings() -> dict[str, Any]:
    source = config_dir() / "settings.json"
    try:
        settings = json.loads(source.read_bytes()) if source.exists() else {}
    except ValueError as error:
        raise Halt(f"{source} is not valid JSON: {error}") from None
    return {key: settings[key] for key in _USER_KEYS if key in settings}


def user_environment() -> dict[str, str]:
    return {name: str(value) for name, value in user_settings().get("env", {}).items()}


@cache
def require_login() -> None:
    """Costs nothing. A login in the macOS Keychain is known only to the binary, so ask it."""
    if any(map((os.environ | user_environment()).get, _KEYS)) or "apiKeyHelper" in user_settings():
        return
    answer = subprocess.run(
        [path(), "auth", "status"], capture_output=True, cwd=private_folder("bin"), timeout=60
    )
    if answer.returncode:
        raise Halt(f"Claude is not logged in. Run `{path()} auth login`, or set ANTHROPIC_API_KEY.")
