"""The operating-system sandbox's policy, for agents, checks and commit hooks alike."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vibe_racer import secrets
from vibe_racer.guard.policy import Policy

PLACEHOLDERS = """
    .bash_profile .bashrc .claude .gitconfig .gitmodules .idea .mcp.json
    .profile .ripgreprc .vscode .zprofile .zshrc
""".split()  # noqa: SIM905
"""The sandbox mounts empty files with these names in the worktree, and a killed one leaves them."""
BASICS = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
READ_RULES = ["Read(**/.env*)", *(f"Read(!**/.env*.{ending})" for ending in secrets.TEMPLATE_ENDINGS)]
"""These filter what Grep and Glob return from a folder, which the hook does not see."""


@dataclass(frozen=True)
class Surroundings:
    checkout: Path
    hosts: Sequence[str]
    hidden: Sequence[Path]
    visible: Sequence[Path]
    """Named like a dotenv file, but to be read: a virtualenv, or a copy that checks need. Never a link."""
    read_only: Sequence[Path]


def settings(policy: Policy, around: Surroundings, environment: Mapping[str, str]) -> dict[str, Any]:
    def existing(paths: Sequence[Path]) -> list[str]:
        # A missing path would be mounted as an unreadable placeholder, which breaks git.
        return sorted({str(path) for path in paths if path.exists()})

    states = list(policy.plan_folder.parent.glob("*/state.yml"))
    # Each path is a mount for every command. The check after the session covers those left out.
    states = [policy.plan_folder / "state.yml", *sorted(states)[-20:]]
    dotenvs = [f"{policy.worktree}/**/.env*", f"{around.checkout}/**/.env*"]
    templates = [f"{policy.worktree}/**/.env*.{ending}" for ending in secrets.TEMPLATE_ENDINGS]
    withheld = sorted(name for name, value in environment.items() if secrets.is_secret_variable(name, value))
    return {
        **BASICS,
        "network": {"strictAllowlist": True, "allowedDomains": list(around.hosts), "allowLocalBinding": True},
        "filesystem": {
            "disabled": False,
            "allowWrite": existing([policy.worktree, policy.scratch, *policy.writable]),
            "denyWrite": existing([*states, *around.read_only]),
            "denyRead": [*dotenvs, *existing([*policy.credentials, *around.hidden])],
            "allowRead": [*templates, *existing([path for path in around.visible if path.resolve() == path])],
        },
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in withheld]},
    }


def remedies(output: str) -> list[str]:
    """The settings that would lift what the sandbox blocked in this output."""
    hosts = re.findall(r"deny network-outbound ([\w.-]{1,253})", output)
    found = [
        f"The sandbox blocked the host {host}. To allow it, add it to `sandbox.allow_hosts`."
        for host in hosts
    ]
    for line in re.findall(r"^.*(?:Read-only file system|EROFS|deny file-write).*$", output, re.M | re.I)[:5]:
        if (
            path := re.search(r"(?<![\w.])(/[^\s:'\"’]+)[:'\"’]?(?:: Read-only|$)", line)
        ) and "/.git" not in line:
            found.append(
                f"The sandbox blocked a write to {path[1]}. "
                "To allow it, add its folder to `sandbox.allow_write`."
            )
    return list(dict.fromkeys(found))[:5]
