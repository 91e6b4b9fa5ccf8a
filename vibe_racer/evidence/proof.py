"""The proof of a change: its tests fail without it, and the base's own tests still hold with it."""

import re
from dataclasses import dataclass, field

from vibe_racer.evidence import expectations, plans
from vibe_racer.evidence.baseline import fails
from vibe_racer.evidence.commands import is_named, looks_like_tests, only_lints
from vibe_racer.evidence.overlays import Overlay
from vibe_racer.evidence.plans import ProofPlan, plan
from vibe_racer.evidence.results import FAILING, CheckResult, Proof
from vibe_racer.evidence.sources import TestSource, sources_of

__all__ = ["Overlay", "ProofPlan", "is_surprising", "judge", "needed_on_base", "plan", "runs_tests"]

_NOT_LOADED = re.compile(
    r"ImportError|ModuleNotFoundError|module '[\w.]+' has no attribute|Cannot find module"
    r"|ERR_MODULE_NOT_FOUND|does not provide an export|is not a (?:function|constructor)"
    r"|error TS\d+|could not compile|build failed"
    r"|cannot find symbol|undefined reference|implicit declaration|LoadError|No such file|No rule to make"
)
_READS_FILES = {
    "open",
    "read_text",
    "read_bytes",
    "exists",
    "is_file",
    "readFileSync",
    "readFile",
    "existsSync",
}
_RUNS_PROGRAMS = {"subprocess", "runpy", "exec", "execSync", "execFileSync", "spawn", "spawnSync", "execa"}


@dataclass
class _Evidence:
    proving: list[str] = field(default_factory=list)
    by_import: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    hollow: list[str] = field(default_factory=list)
    passing_anyway: list[str] = field(default_factory=list)


def runs_tests(result: CheckResult) -> bool:
    """Whether a check is worth running on the base's code. A linter that fails there proves nothing."""
    return bool(result.tests) or result.has_report or looks_like_tests(result.command)


def needed_on_base(current: list[CheckResult]) -> list[str]:
    """The checks that run tests, and those before them that may build what the tests need."""
    last = max((index for index, result in enumerate(current) if runs_tests(result)), default=-1)
    return [r.command for r in current[: last + 1] if runs_tests(r) or not only_lints(r.command)]


def is_surprising(plan: ProofPlan, baseline: list[CheckResult], on_base: CheckResult) -> bool:
    """Whether a test that the task left alone has begun to fail on the base's code.

    A changed fixture explains that, and proves the change. So does chance, which proves nothing.
    """
    before = _of(on_base.command, baseline)
    written = plans.written(plan.before, plan.after)
    failed = [test for test, status in on_base.tests.items() if status == "failed"]
    had_passed = [test for test in failed if before and before.tests.get(test) == "passed"]
    return any(not sources_of(test, written) for test in had_passed)


def judge(
    plan: ProofPlan,
    *,
    baseline: list[CheckResult],
    current: list[CheckResult],
    on_base: list[CheckResult] | None,
    base_tests: list[CheckResult] | None,
    base_again: list[CheckResult] | None = None,
) -> Proof:
    """Results are paired by their command, so `on_base` may leave out the checks that run no tests."""
    evidence = _Evidence()
    changed: dict[str, str] = {}
    held: set[str] = set()
    for now in current:
        before = _of(now.command, baseline)
        as_it_was = _of(now.command, base_tests) or now
        without = before if plan.on_base is None else _of(now.command, on_base)
        if before:
            changed.update(
                expectations.in_results(plan, before, now, as_it_was, _of(now.command, base_again))
            )
            held.update(test for test, status in before.tests.items() if status == "passed")
        if not plan.is_needed or without is None:
            continue
        if now.tests:
            _weigh_tests(plan, evidence, before, without, now)
        elif runs_tests(now) and not now.has_report:
            _weigh_exit_code(plan, evidence, before, without, now)

    reported = [test for result in baseline for test in result.tests]
    for name, fate in expectations.in_sources(plan, reported, named=list(changed)).items():
        if name in changed:
            changed[name] += f", and {fate}"
        else:
            changed[name] = fate
    # A row that is added to a table of cases leaves the source of its test as it was.
    has_new_case = bool(plan.after and evidence.passing_anyway) and plan.before == plan.after
    return Proof(
        is_needed=plan.is_needed,
        tests_written=plan.tests_written or has_new_case,
        proving=sorted(set(evidence.proving)),
        proving_by_import=sorted(set(evidence.by_import)),
        proving_checks=evidence.checks,
        hollow=sorted(set(evidence.hollow)),
        passing_anyway=sorted(set(evidence.passing_anyway)),
        changed_expectations=sorted(f"{name} {fate}" for name, fate in changed.items()),
        flaky=sorted({test for result in [*(on_base or []), *(base_tests or [])] for test in result.flaky}),
        check_files=list(plan.check_files),
        held=len(held - set(changed)),
        failing_before=len({test for result in baseline for test in result.failing_tests}),
    )


def _of(command: str, results: list[CheckResult] | None) -> CheckResult | None:
    return next((result for result in results or [] if result.command == command), None)


def _weigh_tests(
    plan: ProofPlan, evidence: _Evidence, before: CheckResult | None, without: CheckResult, now: CheckResult
) -> None:
    flaky = {*now.flaky, *without.flaky, *(before.flaky if before else [])}
    never_started = fails(without) and not without.tests and bool(_NOT_LOADED.search(without.output))
    written = set(plans.written(plan.before, plan.after))
    old = before.tests if before else {}
    for test, status in now.tests.items():
        if status != "passed" or test in flaky:
            continue
        there = "error" if never_started else without.status_of(test)
        if there not in FAILING and test not in old and _is_in_new_rust_module(plan, test):
            there = "error"
        own = [source for source in sources_of(test, plan.after) if source in written]
        if there == "passed" and (own or test not in old):
            evidence.passing_anyway.append(test)
        elif there == "failed":
            is_hollow = own and not any(_shows_behaviour(plan, source) for source in own)
            (evidence.hollow if is_hollow else evidence.proving).append(test)
        elif there == "error" and not own and _was_red(test, before):
            evidence.by_import.append(test)
        elif there == "error" and (own or test not in old):
            # A test that we cannot find in the source goes by the other new tests of its file.
            own = own or [source for source in written if source.is_in(test.partition("::")[0])]
            is_sound = any(_tests_new_code(plan, source) for source in own)
            (evidence.by_import if is_sound else evidence.hollow).append(test)


def _was_red(test: str, baseline: CheckResult | None) -> bool:
    return baseline is not None and baseline.status_of(test) in FAILING


def _weigh_exit_code(
    plan: ProofPlan, evidence: _Evidence, before: CheckResult | None, without: CheckResult, now: CheckResult
) -> None:
    if fails(now) or not fails(without) or now.flaky or without.flaky or without.code >= 124:
        return
    was_red = before is not None and fails(before) and not before.flaky
    if not was_red and not plan.tests_written:
        return
    written = plans.written(plan.before, plan.after)
    could_not_load = bool(_NOT_LOADED.search(without.output))
    is_sound = _tests_new_code if could_not_load else _shows_behaviour
    if written and not any(is_sound(plan, source) for source in written):
        evidence.hollow += [source.label for source in written]
    elif written or was_red or not could_not_load:
        (evidence.by_import if could_not_load else evidence.proving).append(now.command)
        evidence.checks.append(now.command)


def _is_in_new_rust_module(plan: ProofPlan, test: str) -> bool:
    """Tests inside a new source file cannot be put on the base at all."""
    inline = [new for new in plan.after if new.file in plan.product and new.file not in (plan.on_base or {})]
    return any(new.matches(test) for new in inline)


def _shows_behaviour(plan: ProofPlan, test: TestSource) -> bool:
    """A test with no assertion can still show that old code no longer crashes."""
    if _reads_the_source(plan, test):
        return False
    return bool(test.assertions) or (test.calls and not test.names & plan.fresh_names)


def _tests_new_code(plan: ProofPlan, test: TestSource) -> bool:
    return bool(test.assertions and test.names & plan.fresh_names) and not _reads_the_source(plan, test)


def _reads_the_source(plan: ProofPlan, test: TestSource) -> bool:
    """A test that looks at the text of the change fails without it, whatever the code does."""
    if "getsource" in test.names:
        return True
    names_a_file = any(
        is_named(path, {text.removeprefix("./") for text in test.strings}) for path in plan.product
    )
    return names_a_file and bool(test.names & _READS_FILES) and not test.names & _RUNS_PROGRAMS
