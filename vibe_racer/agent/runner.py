"""The real `CommandRunner`: a project's commands, in the same sandbox as a session's."""

import os
import shlex
from collections.abc import Callable, Sequence

from vibe_racer import secrets
from vibe_racer.agent import confined, surroundings
from vibe_racer.guard.policy import Rights
from vibe_racer.sandbox.commands import Command, Ran
from vibe_racer.sandbox.site import Site


def _known_secrets(site: Site) -> list[str]:
    """The values in the `copy` files, and in variables that look secret."""
    copied = [site.project_root / name for name in site.settings.copies]
    small = [path for path in copied if path.is_file() and path.stat().st_size < 1 << 20]
    known = [value for path in small for value in secrets.values_in(path.read_text(errors="replace"))]
    for name, value in os.environ.items():
        if len(value) > 7 and secrets.is_secret_variable(name, value):
            known.append(value)
    return known


class SandboxedRunner:
    def require_ready(self, site: Site) -> None:
        if site.settings.sandbox.enabled:
            confined.require_sandbox(site.search_path)

    def run(self, site: Site, commands: Sequence[Command], must_stop: Callable[[], bool]) -> list[Ran]:
        return [self._run_one(site, command, must_stop) for command in commands]

    def _run_one(self, site: Site, command: Command, must_stop: Callable[[], bool]) -> Ran:
        policy = surroundings.policy_for(site, Rights("code", shell=True))
        line = command.line
        if command.log:
            log = shlex.quote(str(command.log))
            line = f"sh -c {shlex.quote(line)} >{log} 2>&1; code=$?; cat {log}; exit $code"
        with surroundings.setting(site, policy, for_pipeline=True, confine=command.confined) as setting:
            ran = confined.run(setting, line, site.settings.limits.command_minutes * 60, must_stop)
        return Ran(ran.code, secrets.mask(ran.output, _known_secrets(site)), ran.remedies)
