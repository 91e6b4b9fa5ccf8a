"""Running the project's own commands in a workspace, confined unless the settings say otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass

from vibe_racer.sandbox.commands import Command, CommandRunner, Ran
from vibe_racer.settings import Settings
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.workspace.base import Workspace

UNCONFINED_HINT = (
    "This ran in the sandbox. If it needs Docker, a local database or the open network, "
    "add it to `sandbox.unconfined` in .vibe-racer.yml."
)


@dataclass(frozen=True)
class ProjectCommands:
    runner: CommandRunner
    settings: Settings
    stop: StopSignal

    def is_confined(self, name: str) -> bool:
        """`name` is a command's line, or a hook's name."""
        sandbox = self.settings.sandbox
        is_exempt = any(f"{name} ".startswith(f"{entry} ") for entry in sandbox.unconfined)
        return sandbox.enabled and not is_exempt

    def require_ready(self, workspace: Workspace) -> None:
        self.runner.require_ready(workspace.site())

    def run(self, workspace: Workspace, commands: Sequence[Command]) -> list[Ran]:
        site = workspace.site()
        if any(command.confined for command in commands):
            self.runner.require_ready(site)
        return self.runner.run(site, commands, self.stop.is_set)
