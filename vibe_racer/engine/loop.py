"""The loop over a task's state, which moves it until it needs a person."""

from collections.abc import Callable
from typing import Any

from vibe_racer import bugs, files, settings
from vibe_racer.agent.request import Agent
from vibe_racer.checks.hooks import Hooks
from vibe_racer.checks.old_failures import OldFailures
from vibe_racer.checks.prover import Prover
from vibe_racer.checks.suite import Suite
from vibe_racer.checks.verifier import Verifier
from vibe_racer.circuits import catalog, steps
from vibe_racer.documents import edits
from vibe_racer.engine.apply import apply
from vibe_racer.engine.commit import Committer
from vibe_racer.engine.delivery import Courier
from vibe_racer.engine.errands import Errands
from vibe_racer.errors import Halt, Problem, Stopped
from vibe_racer.git import commits, worktrees
from vibe_racer.laps import (
    afterthoughts,
    approval,
    cleanup,
    documents,
    gate,
    milestones,
    pick,
    pit_stop,
    qa,
    validate,
    wave,
)
from vibe_racer.laps.context import Backstop, Context
from vibe_racer.laps.outcomes import Advance, Fail, Outcome, Pause
from vibe_racer.sandbox.commands import CommandRunner
from vibe_racer.sessions.asking import Sessions
from vibe_racer.sessions.briefing import Briefing
from vibe_racer.sessions.budget import Budget, RunLimits
from vibe_racer.sessions.oversight import Oversight
from vibe_racer.tasks import kept_settings, old_files
from vibe_racer.tasks.pauses import NeedsOperator
from vibe_racer.tasks.records import Halted
from vibe_racer.tasks.reporting import Reporter, TaskLog
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.tasks.work_records import LastError
from vibe_racer.workspace import folders
from vibe_racer.workspace.clean_checkout import CleanCheckout
from vibe_racer.workspace.commands import ProjectCommands
from vibe_racer.workspace.setup import Installer
from vibe_racer.workspace.worktree import Worktree

RUNNERS: dict[type[steps.Step], Callable[[Context, Any], Outcome]] = {
    steps.AgentStep: wave.run,
    steps.ReviewStep: wave.run,
    steps.ValidateStep: validate.run,
    steps.ApprovalStep: approval.run,
    steps.DocumentsStep: documents.run,
    steps.MilestonesStep: milestones.run,
    steps.QaStep: qa.run,
    steps.CleanupStep: cleanup.run,
    steps.PickStep: pick.run,
    steps.Gate: gate.run,
}
"""A pit stop has none: it is left, like a pause, once its box is ticked."""


class Engine:
    """Moves one task, whose lock the caller holds. It meets the outside only through what it is handed."""

    def __init__(
        self,
        agent: Agent,
        runner: CommandRunner,
        worktree: Worktree,
        reporter: Reporter,
        stop: StopSignal,
        limits: RunLimits,
    ) -> None:
        task = worktree.task
        log = TaskLog(task, reporter)
        commands = ProjectCommands(runner, task.project.settings, stop)
        installer = Installer(task.project, commands, log)
        checkout = CleanCheckout(worktree, installer)
        hooks = Hooks(worktree, installer, log)
        suite = Suite(task, checkout, commands, log)
        old_failures = OldFailures(task, suite)
        budget = Budget(task, limits, stop)
        self.task = task
        self.log = log
        self.worktree = worktree
        self.oversight = Oversight(worktree, log)
        self.committer = Committer(task, worktree, hooks, log)
        self.context = Context(
            task=task,
            log=log,
            worktree=worktree,
            briefing=Briefing(worktree),
            sessions=Sessions(agent, task, log, stop, budget, self.oversight, worktree, checkout, installer),
            verifier=Verifier(task, worktree, suite, old_failures, hooks, log),
            prover=Prover(task, worktree, suite, old_failures, log),
            backstop=Backstop(limits.max_sessions),
            commit_edits=self.committer.commit_edits,
            commit_code=self.committer.commit_code,
        )
        self.courier = Courier(worktree, checkout, hooks)
        self._stop = stop
        self._checkout = checkout

    def recover(self, *, after_crash: bool, makes_commit: bool = True) -> None:
        """Finish whatever the last holder of the task left half done."""
        task = self.task
        if after_crash:
            common_dir = task.project.common_dir
            pins = common_dir.glob(f"refs/vibe-racer/{task.name}/*.lock")
            worktrees.clear_dead_locks(
                self.worktree.repo, common_dir / f"refs/heads/{task.branch}.lock", *pins
            )
            for folder in task.private.glob("session-*"):
                folders.delete(folder)
            files.delete_drafts(task.folder)
        self.oversight.recover()
        task.finish_transaction()
        if makes_commit:
            self.committer.commit_pending()
        task.records.delete(Halted)

    def apply(self, outcome: Outcome) -> None:
        apply(self.task, outcome, self.context.pass_limit, self.committer)

    def require_sound_start(self) -> None:
        """All that would stop the task later, at a cost, or make it run on the wrong settings."""
        task = self.task
        project = task.project
        if (earlier := kept_settings.keep(task)) is not None:
            diff = edits.as_diff(settings.FILE, earlier, files.read_text(project.root / settings.FILE))
            changes = [line for line in diff.splitlines()[2:] if line.startswith(("+", "-"))]
            heading = f"{settings.FILE} has changed since this task last ran. The new settings apply:"
            self.log.say("warning", "\n".join([heading, *changes[:20]]))
        commits.require_identity(project.top)
        commits.require_settled(self.worktree.repo, task.branch)
        chosen = project.settings
        if chosen.models or chosen.max_turns or chosen.skills or chosen.effort:
            known = catalog.laps_and_seats(project.root, task.circuit)
            try:
                project.settings.require_known(known, project.root / settings.FILE)
            except Problem as problem:
                raise Halt(str(problem)) from None

    def _retry(self) -> None:
        """Take a task in error back to the step that failed."""
        task = self.task
        position = task.state.position
        stage = position.error_stage or old_files.failed_stage(task.circuit, task.has)
        self.committer.commit_edits()
        task.note(f"retried {stage}")
        task.records.save(LastError(position.error_message, task.state.ledger.steps))
        self.apply(Advance(to=stage))

    def drive(self, *, after_crash: bool, retry: bool) -> None:
        """All that one run does. With `retry`, a task in error redoes the step that failed."""
        self.recover(after_crash=after_crash)
        self.require_sound_start()
        if retry and self.task.state.stage == "error":
            self._retry()
        self.advance()

    def advance(self, while_at: str | None = None) -> None:
        """Take step after step, until the task ends, fails, has to wait, or leaves the stage `while_at`."""
        task = self.task
        errands = Errands(self.context, self.committer, self.courier, last_stage=task.state.stage)
        try:
            while while_at in (None, task.state.stage):
                if self._stop.is_set():
                    raise Stopped
                self.committer.mend()
                if (outcome := self._next_outcome(errands)) is None:
                    errands.rest()
                    return
                self.apply(outcome)
        finally:
            self.committer.mend()
            if not self._stop.is_set():  # whoever stops a run is waiting for it, and the next one tidies up
                self.tidy_up()

    def tidy_up(self) -> None:
        self._checkout.remove()

    def _next_outcome(self, errands: Errands) -> Outcome | None:
        task = self.task
        if outcome := self._as_outcome(errands.next_outcome):
            return outcome
        if task.is_over or task.state.stage == "error":
            return None
        step = task.step
        if step is None or isinstance(step, steps.PitStop):
            return pit_stop.leave(self.context)
        return self._as_outcome(lambda: self._run(step))

    def _run(self, step: steps.Step) -> Outcome:
        if isinstance(step, steps.SessionStep):
            afterthoughts.pass_on_changed_answers(self.context, step)
        going_back = afterthoughts.send_back_for_new_milestones(self.context, step)
        return going_back or RUNNERS[type(step)](self.context, step)

    def _as_outcome(self, work: Callable[[], Outcome | None]) -> Outcome | None:
        """What goes wrong at a step is that step's pause or failure."""
        try:
            return work()
        except Halt, Stopped:
            raise
        except OSError as error:  # such as a full disk, which is no fault of the lap's
            raise Halt(bugs.describe(error)) from error
        except Exception as error:
            if self.task.step is None:
                raise
            if isinstance(error, NeedsOperator):
                return Pause(error.kind, error.notice)
            return Fail(bugs.describe(error))
