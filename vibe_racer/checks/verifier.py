"""Whether the task's code passes: the pipeline finds that out itself, and never takes the agent's word."""

from dataclasses import dataclass

from vibe_racer.checks.hooks import Hooks
from vibe_racer.checks.old_failures import OldFailures
from vibe_racer.checks.report import Report
from vibe_racer.checks.suite import Suite
from vibe_racer.evidence import baseline
from vibe_racer.evidence.results import CheckResult
from vibe_racer.git import commits
from vibe_racer.processes.bounded import TIMED_OUT
from vibe_racer.tasks import transitions
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import LastChecks, LastGoodChecks
from vibe_racer.workspace import leftovers
from vibe_racer.workspace.commands import UNCONFINED_HINT
from vibe_racer.workspace.setup import SetupFailed
from vibe_racer.workspace.worktree import Worktree


@dataclass(frozen=True)
class Verifier:
    task: Task
    worktree: Worktree
    suite: Suite
    old_failures: OldFailures
    hooks: Hooks
    log: TaskLog

    def snapshot(self) -> str:
        """The worktree's code as a tree, which stays for as long as it is being checked."""
        commits.require_settled(self.worktree.repo, self.task.branch)
        tree = self.worktree.code()
        self.worktree.pin("code", tree)
        return tree

    def require_baseline(self, row: str) -> None:
        """Before the first work: the checks on the base's code, whose failures the operator must accept."""
        if (known := self.task.state.evidence.checks) is not None:
            if not known.keys() >= set(self.suite.lines):  # the settings have gained a check
                self.look_at_base(row)
            return
        if not self.suite.lines:
            self.task.apply(transitions.checked, {}, [])
            return

        def take() -> None:
            results = self.old_failures.tolerable(self._base_of(self.snapshot()), row)
            self._publish(Report(results, tolerated=results))

        self.log.lap("checks before the work", take)
        self.task.save()

    def look_at_base(self, row: str) -> None:
        """Pause now for what `require_baseline` would pause for later. It then finds the results known."""
        self.old_failures.tolerable(self._base_of(self.snapshot()), row)

    def verify(self) -> Report:
        """The pre-commit hook, which may rewrite files, and then the checks on what it leaves."""
        commits.require_settled(self.worktree.repo, self.task.branch)
        hook_failure = self.hooks.pre_commit()
        report = self._judge(self.snapshot()) if self.suite.lines else Report([])
        if hook_failure:
            report = Report([*report.results, hook_failure], report.tolerated, report.besides)
        return self._publish(report)

    def check(self, tree: str) -> Report:
        """The checks alone. They do not run again on a tree that has passed."""
        return self._publish(self._judge(tree) if self.suite.lines else Report([]), is_quiet=True)

    def last(self) -> Report:
        record = self.task.records.load(LastChecks) or LastChecks([])
        return Report(record.results, record.tolerated, record.besides)

    def _base_of(self, tree: str) -> str:
        base_tree = self.worktree.scope(tree).without_the_task()
        self.worktree.pin("base", base_tree)
        return base_tree

    def _judge(self, tree: str) -> Report:
        # A result that blocks is never reused: the operator may have mended something outside the tree.
        remembered = self.suite.remembered(tree)
        if remembered is not None and not (report := self._compared(tree, remembered)).blocking:
            return report
        try:
            report = self._compared(tree, self.suite.run(tree, self.suite.lines))
            suspects = [comparison.result for comparison in report.blocking]
            if suspects:
                report = self._compared(tree, self.suite.run_again(tree, list(report.results), suspects))
        except SetupFailed as failure:
            return self._blame_the_work(failure, tree)
        self.suite.remember(tree, list(report.results))
        if report.blocking:
            return Report(report.results, report.tolerated, leftovers.besides_the_commit(self.worktree))
        if report.failing_as_before or self.task.state.evidence.tolerated:
            self.task.records.save(LastGoodChecks(self._base_of(tree), list(report.results)))
        return report

    def _blame_the_work(self, failure: SetupFailed, tree: str) -> Report:
        """A set-up that the task's changes broke is repaired like a check. Any other needs the operator."""
        if failure.tree != tree or failure.ran.remedies:
            raise failure
        ran = failure.ran
        result = CheckResult(
            command=f"setup: {failure.line}", code=ran.code, output=ran.output, notes=[UNCONFINED_HINT]
        )
        return Report([result], besides=leftovers.besides_the_commit(self.worktree))

    def _compared(self, tree: str, results: list[CheckResult]) -> Report:
        if not any(map(baseline.fails, results)):
            return Report(results)
        base_tree = self._base_of(tree)
        row = self.task.state.stage
        good = self.task.records.load(LastGoodChecks)
        if good and good.base_tree == base_tree and [r.command for r in good.results] == self.suite.lines:
            report = Report(results, good.results)
        else:
            report = Report(results, self.old_failures.tolerable(base_tree, row))
        # Where a check could not even start on the base, and now does, the base's failures are unknown.
        never_ran = {result.command for result in report.tolerated if result.code > TIMED_OUT}
        if never_ran & {comparison.result.command for comparison in report.blocking}:
            self.task.records.delete(LastGoodChecks)
            report = Report(results, self.old_failures.tolerable(base_tree, row, afresh=True))
        return report

    def _publish(self, report: Report, *, is_quiet: bool = False) -> Report:
        passed = {result.command: not baseline.fails(result) for result in report.results}
        tolerated = [comparison.result.command for comparison in report.failing_as_before]
        self.task.apply(transitions.checked, passed, tolerated)
        record = LastChecks(list(report.results), list(report.tolerated), list(report.besides))
        if record == self.task.records.load(LastChecks) and (is_quiet or not report.results):
            return report
        self.task.records.save(record)
        for comparison in report.comparisons:
            self.log.say("info" if passed[comparison.result.command] else "warning", comparison.headline)
        for remark in baseline.remarks(list(report.results)):
            self.log.say("warning", remark)
        self.log.show("validation", report.markdown)
        return report
