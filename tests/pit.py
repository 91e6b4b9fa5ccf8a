"""The engine and the operations in this process, with real git and a scripted `Agent`."""

import os
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from tests.rig import Garage, Racer, does
from tests.stand_ins import Model, PlainRunner, ScriptedAgent
from vibe_racer.circuits.steps import OBJECTIVE
from vibe_racer.documents import objective
from vibe_racer.operations import create, holding, triage
from vibe_racer.tasks import discovery, status
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.reporting import LineReporter
from vibe_racer.tasks.task import scratch_for
from vibe_racer.workspace import folders


class Killed(BaseException):
    """Stands for the death of the process: nothing of ours handles it."""


class Pit(Racer):
    """A project and its operator. Commands are calls, and what they print is in `said`."""

    def __init__(self, garage, root, **options):
        super().__init__(garage, root, **options)
        self.events = []
        self.runner = PlainRunner()
        self.seams = holding.Seams(LineReporter(self.events.append), ScriptedAgent(garage.model), self.runner)

    def configure(self, **settings):
        """The stand-ins confine nothing, but the engine is to act as it does with the sandbox on."""
        super().configure(**settings | {"sandbox": {"enabled": True} | settings.get("sandbox", {})})

    def script(self, scripts=None):
        """The usual scripts write only prose, which needs neither review nor proof."""
        super().script({"step: implement": does("echo 'x = 1' >> app.py", status=None)} | (scripts or {}))

    @property
    def project(self):
        return projects.find(self.root)

    @property
    def said(self):
        return "\n".join(event.text for event in self.events)

    def task(self, number=1):
        return discovery.one_task(self.project, number)

    def status(self, number=1):
        return status.of(self.task(number))

    def new(self, circuit="race", text="Greet.", **options):
        project = self.project
        state = create.first_state("Sample", create.circuit_named(project, circuit), **options)
        return create.create(project, state, {OBJECTIVE: objective.compose("Sample", text, ticked=True)})

    def drive(self, number=1, retry=False):
        """Returns the stage at which the task rests."""
        found, _ = triage.assess(self.task(number))
        with holding.held(found, self.seams) as (engine, hold):
            engine.drive(after_crash=hold.after_crash, retry=retry)
            return engine.task.state.stage

    def run(self, circuit="express", **options):
        return self.drive(self.new(circuit, **options).number)

    def go_on(self, number=1):
        """Tick every box in the file that the task waits at, and drive."""
        self.tick(self.status(number).file.name, number)
        return self.drive(number)

    def verdict(self, number=1):
        return self.state(number).get("verdict", "")

    def checks_run(self):
        return [command for command, _ in self.runner.ran if command.log]


@contextmanager
def pit_in(folder, **options):
    garage = Garage(Path(folder).resolve() / "garage", Model())
    # Durable writes would take most of the time, and no test here cuts the power.
    with mock.patch.dict(os.environ, garage.env, clear=True), mock.patch("os.fsync"):
        try:
            yield Pit(garage, Path(folder).resolve() / "project", **options)
        finally:
            for tree in garage.data.glob("worktrees/*/*"):
                folders.delete(scratch_for(tree))
