"""Taking hold of a task, for an operation that changes it outside a flow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from vibe_racer.agent.claude import ClaudeAgent
from vibe_racer.agent.request import Agent
from vibe_racer.agent.runner import SandboxedRunner
from vibe_racer.engine.loop import Engine
from vibe_racer.sandbox.commands import CommandRunner
from vibe_racer.sessions.budget import RunLimits
from vibe_racer.tasks import discovery, lock
from vibe_racer.tasks.records import Activity
from vibe_racer.tasks.reporting import Reporter
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.tasks.task import Task
from vibe_racer.workspace import lifecycle
from vibe_racer.workspace.worktree import Worktree


@dataclass(frozen=True)
class Seams:
    """What an engine meets the outside through."""

    reporter: Reporter
    agent: Agent = field(default_factory=ClaudeAgent)
    runner: CommandRunner = field(default_factory=SandboxedRunner)

    def engine(self, task: Task, hold: lock.Hold, stop: StopSignal, limits: RunLimits) -> Engine:
        return Engine(self.agent, self.runner, Worktree(task, hold.tag), self.reporter, stop, limits)


@contextmanager
def held(found: Task, seams: Seams, seconds: float = 0.5) -> Iterator[tuple[Engine, lock.Hold]]:
    """An engine for the task as it is once its lock is taken, with its worktree in place."""
    with lock.hold(found, seconds) as hold:
        task = lifecycle.ensure(discovery.by_name(found.project, found.name))
        task.records.save(Activity("A command is changing it"))
        yield seams.engine(task, hold, StopSignal(task), RunLimits()), hold


@contextmanager
def holding(
    found: Task, seams: Seams, check: Callable[[Task], object] = lambda task: None
) -> Iterator[Engine]:
    """The same, with what the last holder left half done finished.

    `check` raises to refuse. It is asked before anything is touched, and again of the task that is held.
    """
    lock.require_idle(found)
    lifecycle.require_free(found)
    check(found)
    with held(found, seams) as (engine, hold):
        engine.recover(after_crash=hold.after_crash)
        check(engine.task)
        yield engine
