"""Results by test from the user's own commands, which are run as they are."""

import re
import shlex
from contextlib import suppress
from importlib import resources
from pathlib import Path

from vibe_racer import files
from vibe_racer.evidence.results import CheckResult
from vibe_racer.evidence.runners import findings, junit, logs, records, untrusted
from vibe_racer.evidence.runners.report import Report
from vibe_racer.text import printable

_PYTEST_FALLBACK = "pytest.xml"
_VARIABLES = "VIBE_RACER_RESULTS,VIBE_RACER_PYTEST_FALLBACK,PYTHONPATH,PYTEST_ADDOPTS"
# tox passes on only the variables that it is told to. The two names are those of tox.ini and of TOML.
_TOX_OVERRIDE = f"testenv.pass_env+={_VARIABLES};env_run_base.pass_env+={_VARIABLES}"


def install(tools_dir: Path) -> None:
    """Writes the reporters into a folder that commands can read."""
    for plugin in (resources.files(__name__) / "plugins").iterdir():
        if not plugin.is_file():
            continue
        target = tools_dir / plugin.name
        text = plugin.read_text(encoding="utf-8")
        if not target.exists() or target.read_bytes() != text.encode():
            files.write_text(target, text, durable=False)


def instrument(command: str, results_dir: Path, tools_dir: Path) -> str:
    """A shell script that runs the command with variables that make test runners report.

    Each variable is harmless without the others, because a command may replace any of them.
    """
    # A Makefile that sets PYTHONPATH hides our plug-in. When the plug-in does load, it removes this option.
    fallback = shlex.quote(f"--junitxml={results_dir / _PYTEST_FALLBACK}")
    preload = str(tools_dir / "preload.cjs").replace("\\", "\\\\").replace('"', '\\"')
    require = f'--require "{preload}"'
    lines = [
        f"export VIBE_RACER_RESULTS={shlex.quote(str(results_dir))}",
        f"export VIBE_RACER_PYTEST_FALLBACK={shlex.quote(fallback)}",
        'export PYTEST_ADDOPTS="$VIBE_RACER_PYTEST_FALLBACK${PYTEST_ADDOPTS:+ $PYTEST_ADDOPTS}"',
        f'export PYTHONPATH={shlex.quote(str(tools_dir))}"${{PYTHONPATH:+:$PYTHONPATH}}"',
        f'export NODE_OPTIONS={shlex.quote(require)}"${{NODE_OPTIONS:+ $NODE_OPTIONS}}"',
        f'export TOX_OVERRIDE="${{TOX_OVERRIDE:+$TOX_OVERRIDE;}}{_TOX_OVERRIDE}"',
        # The variable hides what `go env -w` has saved, so that is carried over.
        'export GOFLAGS="${GOFLAGS:-$(GOTOOLCHAIN=local go env GOFLAGS 2>/dev/null)} -test.v=true"',
        f"exec /bin/sh -c {shlex.quote(_keeping_python_path(command, tools_dir) + command)}",
    ]
    return "\n".join(lines) + "\n"


def _keeping_python_path(command: str, tools_dir: Path) -> str:
    """Shell functions that put our folder back when the command itself begins `PYTHONPATH=src python`."""
    programs = sorted(
        set(re.findall(r"PYTHONPATH=\S+ +(python3?|pytest|coverage|uv|poetry|make) ", f"{command} "))
    )
    path = f'{shlex.quote(str(tools_dir))}"${{PYTHONPATH:+:$PYTHONPATH}}"'
    return "".join(f'{name}() {{ PYTHONPATH={path} command {name} "$@"; }}; ' for name in programs)


def read(
    command: str, code: int, output: str, *, log: Path, results_dir: Path, cwd: Path, reports: list[str]
) -> CheckResult:
    """Gathers what the run of an instrumented command left behind."""
    report = Report(cwd)
    text = printable(untrusted.read_log(log) or output)
    records.read(results_dir, report)
    junit.read_pytest(results_dir / _PYTEST_FALLBACK, report)
    logs.read(text, report)
    # A JUnit file from a runner that has reported already would count each test twice.
    junit.read_matching(reports, report, only_unknown=bool(report.tests))

    found = []
    if code != 0:
        has_failing_tests = any(status in ("failed", "error") for status in report.tests.values())
        found = findings.extract(text, report.stable, only_located=has_failing_tests)
    return CheckResult(
        command=command,
        code=code,
        output=output,
        notes=report.notes,
        tests=dict(sorted(report.tests.items())),
        findings=found,
        has_report=report.has_runner,
        stopped_early=report.stopped_early,
    )


def clear_reports(cwd: Path, reports: list[str]) -> None:
    """Removes the JUnit files of an earlier check, so that the next one is not credited with them."""
    for path in untrusted.matching(cwd, reports):
        # A pattern that is too wide must not cost the checkout its pom.xml.
        if junit.is_report(path):
            with suppress(OSError):
                path.unlink()
