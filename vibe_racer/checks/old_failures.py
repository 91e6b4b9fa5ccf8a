"""The base's own failures. The operator accepts them once for the project, and then each is tolerated."""

from dataclasses import dataclass

from vibe_racer.checks import causes
from vibe_racer.checks.report import Report
from vibe_racer.checks.suite import Suite
from vibe_racer.evidence import baseline
from vibe_racer.evidence.results import CheckResult
from vibe_racer.tasks.pauses import NeedsOperator
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import AcceptedFailures, LastChecks, TreeResults, TrialResults

_WAY_OUT = (
    "Fix the cause (often `commands.setup` or `copy` in .vibe-racer.yml), or decide to go on: exactly these "
    "failures are then tolerated, in this project's later tasks too, and any new one blocks."
)
_WAY_TO_START = (
    "Make `{command}` able to start: install its program, by hand or in `commands.setup`. "
    "Or correct or remove it under `commands.validate` in .vibe-racer.yml. "
    "It is then tried again, and is never tolerated as it is."
)


def accept_what_was_shown(task: Task) -> None:
    """The operator has resumed from the pause at the baseline."""
    shown = task.records.load(LastChecks) or LastChecks([])
    # Their tick may mean "I installed it". If that did not take, the check would verify nothing from now on.
    accept(task.project, [result for result in shown.results if not causes.could_not_start(result)])
    task.records.delete(TreeResults)  # they may have mended the cause, so the checks run again


def accept(project: Project, results: list[CheckResult]) -> None:
    failing = {r.command: r.model_copy(update={"output": ""}) for r in results if baseline.fails(r)}
    project.records.save(AcceptedFailures(accepted_in(project) | failing))


def accepted_in(project: Project) -> dict[str, CheckResult]:
    record = project.records.load(AcceptedFailures)
    return record.by_command if record else {}


@dataclass(frozen=True)
class OldFailures:
    task: Task
    suite: Suite

    def results(self, base_tree: str, *, afresh: bool = False) -> list[CheckResult]:
        """The checks on the base's code, whether or not their failures are accepted."""
        results = None if afresh else self.suite.remembered(base_tree) or self._from_trial(base_tree)
        if results is None:
            results = self.suite.run(base_tree, self.suite.lines)
            results = self.suite.run_again(base_tree, results, self._unaccepted(results))
            self.suite.remember(base_tree, results)
        return results

    def _from_trial(self, base_tree: str) -> list[CheckResult] | None:
        """A failure that is not accepted is never reused: its cause may have been mended since."""
        trial = self.task.project.records.load(TrialResults)
        if trial and trial.key == self.suite.key(base_tree) and not self._unaccepted(trial.results):
            return trial.results
        return None

    def _cause(self, result: CheckResult) -> str:
        """The trial knows more, since it may run a check outside the sandbox."""
        trial = self.task.project.records.load(TrialResults)
        for tried in trial.results if trial else []:
            if trial and tried.command == result.command and baseline.is_covered(result, tried):
                return trial.causes[result.command]
        return causes.without_comparison(result)

    def _unaccepted(self, results: list[CheckResult]) -> list[CheckResult]:
        accepted = accepted_in(self.task.project)
        # Format 1 noted only which commands the operator had accepted, in the task's state.
        by_name_alone = set(self.task.state.evidence.tolerated) - accepted.keys()
        failing = [r for r in results if r.command not in by_name_alone]
        return [result for result in failing if not baseline.is_covered(result, accepted.get(result.command))]

    def tolerable(self, base_tree: str, row: str, *, afresh: bool = False) -> list[CheckResult]:
        """The same, once the operator has accepted them. Or else the agent would be blamed, at a cost."""
        results = self.results(base_tree, afresh=afresh)
        if not (unaccepted := self._unaccepted(results)):
            return results
        self.task.records.save(LastChecks(results))
        when = "before any work has been done"
        if self.task.state.evidence.checks is not None:
            when = "on the base's code, without this task's work"
        reasons = [f"`{result.command}` fails {when}. {self._cause(result)}" for result in unaccepted]
        why = " ".join(reason.rstrip().removesuffix(".") + "." for reason in reasons)
        report = Report([_with_fitting_notes(result) for result in unaccepted])
        raise NeedsOperator("baseline", report.notice(row, why, _ways_out(unaccepted)))


def _with_fitting_notes(result: CheckResult) -> CheckResult:
    """Leaving the sandbox installs no program."""
    if causes.could_not_start(result):
        return result.model_copy(update={"notes": causes.remedies(result)})
    return result


def _ways_out(failing: list[CheckResult]) -> list[str]:
    unstarted = [result.command for result in failing if causes.could_not_start(result)]
    items = [_WAY_TO_START.format(command=line) for line in unstarted if line != causes.TESTS_LEFT_OUT]
    if causes.TESTS_LEFT_OUT in unstarted:
        items.append(f"Replace `{causes.TESTS_LEFT_OUT}` in .vibe-racer.yml with the tests, or delete it.")
    if len(unstarted) < len(failing):
        items.append(_WAY_OUT)
    return items
