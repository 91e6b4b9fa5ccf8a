"""The proof: the task's tests on the base's code, and the base's tests on the task's. It costs no token."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from vibe_racer.checks.old_failures import OldFailures
from vibe_racer.checks.report import Report
from vibe_racer.checks.suite import Suite
from vibe_racer.circuits.prose import is_prose
from vibe_racer.evidence import proof as rules
from vibe_racer.evidence import unsteady_names
from vibe_racer.evidence.results import CheckResult, Proof
from vibe_racer.git import peek, trees
from vibe_racer.git.scope import Scope
from vibe_racer.tasks import transitions
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import TreeProof
from vibe_racer.text import escaped
from vibe_racer.workspace.setup import SetupFailed
from vibe_racer.workspace.worktree import Worktree


def are_prose(project: Project, paths: list[str]) -> bool:
    """`protected_paths` may be written from the repository's top, or from the project's folder."""
    from_project = [path.removeprefix(f"{project.prefix}/") for path in paths]
    return is_prose([*paths, *from_project], project.settings.protected_paths)


def in_full(proof: Proof, inert: Callable[[str], str] = str) -> str:
    """With every changed expectation, where the proof's own lines name only the first few.

    A session gets it unescaped, since it runs tests by these names.
    """
    text = "\n\n".join(map(inert, proof.lines))
    if len(proof.changed_expectations) > 1:
        text += "\n\n" + "\n".join(f"- {inert(line)}" for line in proof.changed_expectations[:200])
    return text


@dataclass(frozen=True)
class Prover:
    task: Task
    worktree: Worktree
    suite: Suite
    old_failures: OldFailures
    log: TaskLog

    def prove(self, scope: Scope, report: Report) -> Proof:
        """`report` is for the scope's tree. Nothing runs again while both trees are unchanged."""
        base_tree = scope.without_the_task()
        key = self.suite.key(base_tree, scope.tip, repr([result.code for result in report.results]))
        known = self.task.records.load(TreeProof)
        if known and known.key == key:
            proof = known.proof
        else:
            self.worktree.pin("base", base_tree)
            proof = self._work_out(scope, base_tree, list(report.results))
            self.task.records.save(TreeProof(key, proof))
            for line in proof.lines:
                self.log.say("info", line)
        self.task.apply(transitions.proven, proof.lines, proof.changed_expectations)
        self.log.show("proof", in_full(proof, escaped))
        return proof

    def _work_out(self, scope: Scope, base_tree: str, current: list[CheckResult]) -> Proof:
        project = self.task.project
        may_be_prose = not scope.has_special_files()
        plan = rules.plan(
            trees.changed_paths(self.worktree.repo, base_tree, scope.tip),
            peek.reader(project.top, base_tree),
            peek.reader(project.top, scope.tip),
            self.suite.lines,
            lambda path: may_be_prose and are_prose(project, [path]),
        )
        if not self.suite.lines:
            return rules.judge(plan, baseline=[], current=[], on_base=None, base_tests=None)
        baseline = self.old_failures.results(base_tree)
        base_tests = None
        if plan.base_tests is not None:
            tree = trees.with_files(self.worktree.repo, scope.tip, plan.base_tests, modes_from=base_tree)
            base_tests = self._run_base_tests(tree, scope.tip, baseline)
        on_base = None
        lines = [line for line in rules.needed_on_base(current) if line in self.suite.lines]
        if plan.on_base is not None and lines:
            tree = trees.with_files(self.worktree.repo, base_tree, plan.on_base, modes_from=scope.tip)
            on_base = self._run_on_base(tree, scope.tip, lines, partial(rules.is_surprising, plan, baseline))
        again = None
        later = {result.command: result for result in base_tests or current}
        if any(unsteady_names.are_suspected(old, later.get(old.command, old)) for old in baseline):
            again = self._run_base_again(base_tree, scope.tip, lines)
        return rules.judge(
            plan, baseline=baseline, current=current, on_base=on_base, base_tests=base_tests, base_again=again
        )

    def _run_base_again(self, base_tree: str, tip: str, lines: list[str]) -> list[CheckResult]:
        """It is never remembered: a name that holds the date may change only later."""
        self.log.announce("info", "Proving: the base once more, to see which test names change by themselves")
        try:
            return self.suite.run(base_tree, lines, dependencies_of=tip)
        except SetupFailed as failure:
            return self._without_a_run(failure, base_tree, lines)

    def _run_base_tests(self, tree: str, tip: str, baseline: list[CheckResult]) -> list[CheckResult]:
        """A failure is run again, or a flaky test would show as a changed expectation."""
        return self._run_once(
            "the base's own tests, on the new code",
            tree,
            tip,
            lambda results: [comparison.result for comparison in Report(results, baseline).blocking],
        )

    def _run_on_base(
        self, tree: str, tip: str, lines: list[str], is_surprising: Callable[[CheckResult], bool]
    ) -> list[CheckResult]:
        """With the task's dependencies, so that a test cannot prove the change by importing a new package."""
        return self._run_once(
            "the task's tests, on the base's code",
            tree,
            tip,
            lambda results: list(filter(is_surprising, results)),
            only=lines,
        )

    def _run_once(
        self,
        what: str,
        tree: str,
        tip: str,
        suspects: Callable[[list[CheckResult]], list[CheckResult]],
        only: Sequence[str] = (),
    ) -> list[CheckResult]:
        """All checks, or `only` some, unless the tree's results are known. `suspects` run twice."""
        if (results := self.suite.remembered(tree, *only)) is not None:
            return results
        self.log.announce("info", f"Proving: {what}")
        lines = list(only or self.suite.lines)
        try:
            results = self.suite.run(tree, lines, dependencies_of=tip)
            results = self.suite.run_again(tree, results, suspects(results), dependencies_of=tip)
        except SetupFailed as failure:
            return self._without_a_run(failure, tree, lines)
        self.suite.remember(tree, results, *only)
        return results

    def _without_a_run(self, failure: SetupFailed, tree: str, lines: list[str]) -> list[CheckResult]:
        """No test ran, so nothing is proven, and none of the base's tests is shown to hold."""
        if failure.tree != tree or failure.ran.remedies:
            raise failure
        self.log.say("warning", str(failure))
        return [CheckResult(command=line, code=127, output="") for line in lines]
