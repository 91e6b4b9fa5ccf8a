"""What every runner is handed."""

from collections.abc import Callable
from dataclasses import dataclass

from vibe_racer.checks.prover import Prover
from vibe_racer.checks.verifier import Verifier
from vibe_racer.circuits import verdicts
from vibe_racer.circuits.steps import Step
from vibe_racer.sessions.asking import Sessions
from vibe_racer.sessions.briefing import Briefing
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.task import Task
from vibe_racer.workspace.worktree import Worktree


@dataclass
class Backstop:
    """The sessions that the execution lap may still start. Each tick of the operator renews them."""

    override: int | None
    left: int | None = None


@dataclass(frozen=True)
class Context:
    task: Task
    log: TaskLog
    worktree: Worktree
    briefing: Briefing
    sessions: Sessions
    verifier: Verifier
    prover: Prover
    backstop: Backstop
    commit_edits: Callable[[], None]
    """Commits what the operator has changed, apart from any lap's work."""
    commit_code: Callable[[], None]
    """The same, but only if code has changed."""

    @property
    def pass_limit(self) -> int:
        task = self.task
        return verdicts.pass_limit(
            task.circuit, task.state.choice.name, task.project.settings.limits.review_loops
        )

    def name_of_pass(self, step: Step) -> str:
        passes = self.task.state.review.passes
        return f"{step.label} (pass {passes})" if passes > 1 else step.label

    def look_ahead(self, step: Step) -> None:
        """Before a lap that only plans: a failing set-up or baseline should not wait for the first code."""
        commands = self.task.project.settings.commands
        is_planning = self.task.state.evidence.checks is None
        if is_planning and commands.checks:
            self.sessions.get_ready(shell=False)
            self.verifier.look_at_base(step.name)
        elif is_planning and commands.setup:
            self.sessions.get_ready(shell=True)

    def require_baseline(self, step: Step) -> None:
        """In a circuit that will write code, a failing set-up or baseline is found before any spend."""
        will_write = any(other.changes_code for other in self.task.circuit.steps)
        if will_write and self.task.state.evidence.checks is None:
            self.sessions.get_ready(shell=True)
            self.verifier.require_baseline(step.name)
