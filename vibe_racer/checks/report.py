"""The results of one run of the checks, set against the failures that are tolerated, and put in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vibe_racer.documents.pause import Notice
from vibe_racer.evidence import baseline
from vibe_racer.evidence.baseline import Comparison
from vibe_racer.evidence.results import CheckResult, named
from vibe_racer.tasks.stops import NOTHING_VERIFIED
from vibe_racer.text import escaped, fenced, one_line

_NAMED_IN_A_HEADLINE = 5
_MAX_NAMED = 40


def _section(comparison: Comparison) -> str:
    output = comparison.result.output
    if not comparison.blocks:
        output = "\n".join(output.splitlines()[-10:])
    heading = f"**{escaped(comparison.headline)}**"
    return f"{heading}\n\n{fenced(output)}" if output.strip() else heading


def _failing_tests(comparison: Comparison) -> str:
    """The headline names only the first few, and the output may be cut."""
    new = set(comparison.new_failures)
    tests = [test for test in comparison.result.failing_tests if test in new]
    if len(tests) <= _NAMED_IN_A_HEADLINE:
        return ""
    lines = [one_line(test, 300) for test in tests[:_MAX_NAMED]]
    if more := tests[_MAX_NAMED:]:
        lines.append(f"and {len(more)} more")
    return "The tests that newly fail:\n\n" + fenced("\n".join(lines))


@dataclass(frozen=True)
class Report:
    results: Sequence[CheckResult]
    tolerated: Sequence[CheckResult] = ()
    besides: Sequence[str] = ()
    """What the worktree has that the checked tree lacks."""

    @cached_property
    def comparisons(self) -> list[Comparison]:
        old = {result.command: result for result in self.tolerated}
        return [baseline.compare(result, old.get(result.command)) for result in self.results]

    @property
    def blocking(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.blocks]

    @property
    def failing_as_before(self) -> list[Comparison]:
        return [c for c in self.comparisons if baseline.fails(c.result) and not c.blocks]

    @property
    def remarks(self) -> list[str]:
        """All that a person should know, short of a failure that blocks."""
        return [c.headline for c in self.failing_as_before] + baseline.remarks(list(self.results))

    @property
    def summary(self) -> str:
        """For the task's history."""
        if self.blocking:
            return "; ".join(comparison.headline for comparison in self.blocking)
        if self.failing_as_before:
            return "; ".join(comparison.headline for comparison in self.failing_as_before)
        return "the checks pass" if self.results else "not verified"

    @property
    def markdown(self) -> str:
        sections = [*map(_section, self.comparisons), *map(escaped, baseline.remarks(list(self.results)))]
        return "\n\n".join([*sections, *self._about_besides()]) or NOTHING_VERIFIED

    @property
    def for_repair(self) -> str:
        """Only what blocks, with the failing tests by name."""
        sections = [part for each in self.blocking for part in (_section(each), _failing_tests(each)) if part]
        return "\n\n".join([*sections, *self._about_besides()])

    def _about_besides(self) -> list[str]:
        if not (self.blocking and self.besides):
            return []
        return [
            "The checks ran in a clean checkout of what would be committed, with its own set-up. The task's "
            "worktree also has these, which are ignored or cannot be committed, so nothing that was "
            f"written or changed in them counts: {escaped(named(list(self.besides), 30))}"
        ]

    def notice(self, row: str, why: str, items: list[str]) -> Notice:
        """For a pause that these results cause."""
        output = "\n\n".join(f"$ {c.headline}\n{c.result.output}" for c in self.blocking)
        notes = dict.fromkeys(note for comparison in self.blocking for note in comparison.result.notes)
        return Notice(row, why, items, output=output, notes=[*notes, *self._about_besides()])
