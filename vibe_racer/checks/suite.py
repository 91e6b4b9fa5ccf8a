"""Running the project's checks on one tree, in the clean checkout. Results belong to that tree."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from vibe_racer.evidence import baseline, runners
from vibe_racer.evidence.results import CheckResult
from vibe_racer.processes.bounded import TIMED_OUT
from vibe_racer.sandbox.commands import Command
from vibe_racer.settings import Settings
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import TreeResults
from vibe_racer.workspace.clean_checkout import CleanCheckout
from vibe_racer.workspace.commands import UNCONFINED_HINT, ProjectCommands


def key_for(settings: Settings, *trees: str) -> str:
    """It changes with the trees, and with any setting that bears on the results."""
    facts = (trees, settings.commands, settings.copies, settings.sandbox, settings.protected_paths)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Suite:
    task: Task
    checkout: CleanCheckout
    commands: ProjectCommands
    log: TaskLog

    @property
    def lines(self) -> list[str]:
        return self.task.project.settings.commands.checks

    def key(self, *trees: str) -> str:
        return key_for(self.task.project.settings, *trees)

    def remembered(self, tree: str, *conditions: str) -> list[CheckResult] | None:
        """`conditions` tell a run apart from the plain one of all checks on that tree."""
        record = self.task.records.load(TreeResults, self.key(tree, *conditions))
        return record.results if record else None

    def remember(self, tree: str, results: list[CheckResult], *conditions: str) -> None:
        self.task.records.save(TreeResults(results), self.key(tree, *conditions))

    def run(self, tree: str, lines: list[str], *, dependencies_of: str | None = None) -> list[CheckResult]:
        """Raises `SetupFailed` if the tree cannot be set up."""
        if not lines:
            return []
        self.checkout.move_to(tree, dependencies_of=dependencies_of)
        runners.install(self._tools_dir)
        if not self.task.project.settings.commands.reports:
            return self._run_together(lines)
        # One by one, so that each report is known to be that check's.
        return [result for line in lines for result in self._run_together([line])]

    def run_again(
        self,
        tree: str,
        results: list[CheckResult],
        suspects: list[CheckResult],
        *,
        dependencies_of: str | None = None,
    ) -> list[CheckResult]:
        """Repeat the failures among `suspects`, before anyone pays for them. What then passes is flaky."""
        repeated = [index for index, r in enumerate(results) if r in suspects and r.code != TIMED_OUT]
        if not repeated:
            return results
        self.log.say("info", "A check failed. It is run again, to see whether it is flaky.")
        # With the checks before them, since a test may need what an earlier check built.
        lines = [result.command for result in results[: repeated[-1] + 1]]
        again = self.run(tree, lines, dependencies_of=dependencies_of)
        return [
            baseline.after_rerun(result, again[index]) if index in repeated else result
            for index, result in enumerate(results)
        ]

    @property
    def _tools_dir(self) -> Path:
        return self.task.readonly_dir / "reporters"

    def _run_together(self, lines: list[str]) -> list[CheckResult]:
        cwd = self.checkout.cwd
        reports = self.task.project.settings.commands.reports
        runners.clear_reports(cwd, reports)
        self.log.announce("info", f"Checking: {'; '.join(lines)}")
        with tempfile.TemporaryDirectory(dir=self.checkout.scratch, ignore_cleanup_errors=True) as name:
            folders = [Path(name, str(index)) for index in range(len(lines))]
            commands = []
            for line, folder in zip(lines, folders, strict=True):
                folder.mkdir()
                script = runners.instrument(line, folder, self._tools_dir)
                commands.append(Command(script, self.commands.is_confined(line), folder.with_suffix(".log")))
            runs = self.commands.run(self.checkout, commands)
            results = []
            for line, folder, command, ran in zip(lines, folders, commands, runs, strict=True):
                log = folder.with_suffix(".log")
                result = runners.read(
                    line, ran.code, ran.output, log=log, results_dir=folder, cwd=cwd, reports=reports
                )
                notes = [*ran.remedies, UNCONFINED_HINT] if command.confined else []
                results.append(result.model_copy(update={"notes": [*result.notes, *notes]}))
        return results
