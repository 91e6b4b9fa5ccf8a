"""A trial, as `init` and `doctor` print it."""

from vibe_racer.cli import output
from vibe_racer.evidence import baseline
from vibe_racer.operations.trial import Trial, Tried
from vibe_racer.text import plural
from vibe_racer.workspace.missing import missing_program

_INDENT = " " * 12


def progress(line: str) -> None:
    output.say(f"  running   {line}", err=True)


def _extent(tried: Tried) -> str:
    statuses = list(tried.result.tests.values())
    parts = [plural(len(statuses), "test")] if statuses else []
    if failing := len(tried.result.failing_tests):
        parts.append(f"{failing} failing")
    if skipped := statuses.count("skipped"):
        parts.append(f"{skipped} skipped")
    return ", ".join([*parts, f"{tried.seconds:.1f} s"])


def show(trial: Trial, unfit: str) -> None:
    """`unfit` is the label of a check that cannot run."""
    for line, seconds in trial.setup_seconds.items():
        output.say(f"  ok        {line} ({seconds:.1f} s)")
    if failure := trial.setup_failure:
        output.say(f"  FAIL      {failure.line} (exit code {failure.ran.code})", "red")
        missing = missing_program(failure.ran.code, failure.ran.output)
        for line in [missing] if missing else failure.ran.output.strip().splitlines()[-15:]:
            output.say(_INDENT + line)
    for tried in trial.checks:
        text = f"{tried.result.command} ({_extent(tried)})"
        if not tried.can_run:
            output.say(f"  {unfit:10}{text}", "yellow")
        elif baseline.fails(tried.result):
            output.say(f"  fails     {text}", "yellow")
        else:
            output.say(f"  ok        {text}")
        if tried.cause:
            output.say(_INDENT + tried.cause)
        if tried.log and baseline.fails(tried.result) and tried.result.output.strip():
            output.say(f"{_INDENT}Full output: {tried.log}")
    for remark in baseline.remarks([tried.result for tried in trial.fit]):
        output.say(f"  {remark}", "yellow")
