"""How the binary is started: the same settings and variables for a lap, a check and `radio`."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vibe_racer import files
from vibe_racer.agent import binary
from vibe_racer.processes.reaper import TAG
from vibe_racer.sandbox.policy import SandboxPolicy


@dataclass(frozen=True)
class Launch:
    """Everything for one start of the binary."""

    variables: dict[str, str]
    """For the binary. It is not confined, so none of this leads into an agent's tree."""
    start_script: str
    """Runs before each command, inside the sandbox if there is one."""
    sandbox: SandboxPolicy | None
    claude_settings: dict[str, Any]
    scratch: Path
    private: Path
    """A folder that commands cannot reach, for the files that start the binary."""
    shared: Path
    """A folder that commands can read but not write. Its path is short enough for sockets."""
    tag: str

    @property
    def empty_folder(self) -> Path:
        """Where the binary starts for checks. In the tree it would mount its placeholders."""
        return self.shared / "start"

    def environment(self) -> dict[str, str]:
        """The binary's whole environment."""
        wanted = {
            # The binary would retry a bad key for three minutes. We do the waiting, where it can be seen.
            "CLAUDE_CODE_MAX_RETRIES": "2",
            **self.variables,
            **binary.PINNED,
            "CLAUDE_ENV_FILE": str(self.write("start.sh", self.start_script)),
            "CLAUDE_CODE_TMPDIR": str(self.scratch),
            "VIBE_RACER_CLAUDE": str(binary.path()),
            TAG: self.tag,
        }
        if self.sandbox:
            wanted["TMPDIR"] = str(self.shared)  # commands reach the allowed hosts through a socket in it
        return wanted

    def environment_changes(self) -> dict[str, str]:
        """For the SDK, which can only lay variables over this process's own. The launcher removes some."""
        wanted = self.environment()
        changed = {name: value for name, value in wanted.items() if os.environ.get(name) != value}
        unwanted = [name for name in os.environ if name not in wanted]
        emptied = dict.fromkeys(unwanted, "")  # the launcher is itself a process outside the sandbox
        return changed | emptied | {binary.UNSET: " ".join(filter(str.isidentifier, unwanted))}

    def settings_file(self, **more: Any) -> Path:
        """A file, because arguments are visible to every user of the machine."""
        settings = {
            **self.claude_settings,
            **more,
            "env": binary.PINNED,
            "disableAllHooks": False,
            "disableSkillShellExecution": True,
            "crossSessionInbound": "refuse",
        }
        return self.write("settings.json", json.dumps(settings))

    def write(self, name: str, text: str) -> Path:
        path = self.private / name
        files.write_text(path, text, mode=0o600, durable=False)
        return path
