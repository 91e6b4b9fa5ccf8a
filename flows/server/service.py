"""A user service that brings the server, the worker and the page back after a reboot."""

import os
import plistlib
import sys
from pathlib import Path

from vibe_racer import files
from vibe_racer.home import home

_COMMAND = [sys.executable, "-P", "-m", "vibe_racer", "server", "start", "--foreground"]
# launchd has no setting for an environment file, so a shell reads it.
_WITH_ENVIRONMENT_FILE = (
    'file="$HOME/.config/vibe-racer/env"; set -a; [ ! -f "$file" ] || . "$file"; exec "$@"'
)
_UNIT = """[Unit]
Description=vibe-racer: the Prefect server, this machine's worker and the pit wall

[Service]
ExecStart={command}
Environment={variables}
# For ANTHROPIC_API_KEY, VIBE_RACER_NOTIFY, VIBE_RACER_PAGE_URL or a team's server. A Claude login needs none.
EnvironmentFile=-%h/.config/vibe-racer/env
Restart=on-failure

[Install]
WantedBy=default.target
"""


def _systemd_words(words: list[str]) -> str:
    return " ".join(
        '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"' for word in words
    )


def install() -> tuple[Path, str]:
    """The file that was written, and the command that switches it on."""
    variables = {"VIBE_RACER_HOME": str(home()), "PATH": os.environ.get("PATH", os.defpath)}
    if login_folder := os.environ.get("CLAUDE_CONFIG_DIR"):
        variables["CLAUDE_CONFIG_DIR"] = login_folder
    if sys.platform == "darwin":
        log = str(Path.home() / "Library/Logs/vibe-racer.log")
        path = Path.home() / "Library/LaunchAgents/vibe-racer.plist"
        job = {
            "Label": "vibe-racer",
            "ProgramArguments": ["/bin/sh", "-c", _WITH_ENVIRONMENT_FILE, "sh", *_COMMAND],
            "EnvironmentVariables": variables,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "StandardOutPath": log,
            "StandardErrorPath": log,
        }
        text, command = plistlib.dumps(job).decode(), f"launchctl bootstrap gui/{os.getuid()} {path}"
    else:
        path = Path.home() / ".config/systemd/user/vibe-racer.service"
        assignments = [f"{name}={value}" for name, value in variables.items()]
        text = _UNIT.format(command=_systemd_words(_COMMAND), variables=_systemd_words(assignments))
        command = "systemctl --user enable --now vibe-racer && loginctl enable-linger"
    files.write_text(path, text)
    return path, command
