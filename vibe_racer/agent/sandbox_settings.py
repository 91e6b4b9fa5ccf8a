"""Our sandbox policy, translated into the `sandbox` settings of the binary. Nothing else knows their form."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vibe_racer.agent.user_settings import Restrictions
from vibe_racer.sandbox.policy import SandboxPolicy

OFF = {"enabled": False}
# The binary opens this to every command, the user's other sessions' too. Only what is in it can be closed.
_ALWAYS_WRITABLE = Path("/tmp/claude")


def _names(*groups: Iterable[Path | str]) -> list[str]:
    return list(dict.fromkeys(str(entry) for group in groups for entry in group))


def translate(policy: SandboxPolicy, users: Restrictions, own_sockets: Path) -> dict[str, Any]:
    """`users` are the user's own denials, which only tighten. `own_sockets` is a folder of ours."""
    opened = [*policy.opened, *policy.public_files, *policy.disguised]
    shared = [_ALWAYS_WRITABLE.resolve()] if _ALWAYS_WRITABLE.exists() else []
    network: dict[str, Any] = {
        "strictAllowlist": True,
        "allowedDomains": list(policy.hosts),
        "deniedDomains": list(users.hosts),
    }
    if sys.platform == "linux":
        # It is all or none here. The host's sockets are out of reach because their paths are closed.
        network["allowAllUnixSockets"] = True
    else:
        network["allowUnixSockets"] = _names(policy.writable, [own_sockets])
        network["allowLocalBinding"] = policy.loopback  # it also opens every port of the host's loopback
        opened += [*policy.writable, *policy.links]  # here a write does not bring the right to read
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "network": network,
        "filesystem": {
            "disabled": False,
            "allowWrite": _names(policy.writable),
            "denyWrite": _names(policy.read_only, users.writes, shared),
            "denyRead": _names(
                policy.closed,
                policy.secrets_in_view(),
                policy.secret_patterns,
                users.closed(),
                [folder / "*" for folder in shared],
            ),
            # `allowRead` beats `denyRead`, so nothing that the user has denied may be in it.
            "allowRead": _names([path for path in opened if not users.hides(path)], policy.public_patterns),
        },
        "credentials": {
            "envVars": [
                {"name": name, "mode": "deny"} for name in _names(policy.withheld_variables, users.variables)
            ],
            # With no host to inject it for, the real content never comes back.
            "files": [{"path": str(path), "mode": "mask", "injectHosts": []} for path in policy.disguised],
        },
    }
