"""JUnit files: those of `commands.reports`, and pytest's own when our plug-in could not load."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.parsers import expat

from junitparser import Error, Failure, JUnitXml, JUnitXmlError, Skipped, TestCase

from vibe_racer.evidence.results import TestStatus
from vibe_racer.evidence.runners import untrusted
from vibe_racer.evidence.runners.report import Report

_NOT_LOADED = re.compile(
    r"collection failure|ImportError|ModuleNotFoundError|module '[\w.]+' has no attribute"
    r"|NoClassDefFoundError|ClassNotFoundException|LoadError|Cannot find module"
)


def is_report(path: Path) -> bool:
    return b"<testsuite" in (untrusted.read(path, 4096) or b"")


def read_matching(patterns: list[str], report: Report, *, only_unknown: bool) -> None:
    """With `only_unknown`, leaves out a test whose name ends like one that is reported already."""
    known = {test.rpartition("::")[2] for test in report.tests} if only_unknown else set()
    for path in untrusted.matching(report.cwd, patterns):
        for group, case in _cases(path, report):
            name = report.stable(case.name or "")
            words = name.split(" ")
            if not any(" ".join(words[start:]) in known for start in range(len(words))):
                report.add("::".join(filter(None, [report.relative(group), name])), _status(case))


def read_pytest(path: Path, report: Report) -> None:
    """Turns pytest's dotted names back into the IDs that the plug-in gives."""
    if path.parent.is_symlink():
        return
    for _, case in _cases(path, report):
        names = [case.name or ""]
        dotted = case.classname
        if not dotted:  # a file that could not be collected
            dotted = names.pop()
        parts = dotted.split(".")
        while len(parts) > 1 and parts[-1][:1].isupper():
            names.insert(0, parts.pop())
        status = _status(case)
        if status == "error" and not case.classname:
            report.stopped_early = True
        report.add("::".join(["/".join(parts) + ".py", *names]), status)


def _cases(path: Path, report: Report) -> Iterator[tuple[str, TestCase]]:
    data = untrusted.read(path)
    if data is None:
        return
    try:
        _refuse_declarations(data)
        cases = [(suite.name, case) for suite in JUnitXml.fromstring(data) for case in suite]
    except (ValueError, LookupError, SyntaxError, expat.ExpatError, JUnitXmlError, RecursionError) as error:
        report.notes.append(report.stable(f"{path.name} was not read as a JUnit file: {error}"))
        return
    report.has_runner = True
    for suite, case in cases:
        yield case.classname or suite or "", case


def _refuse_declarations(data: bytes) -> None:
    """Entities need a document type. A parser finds one in any encoding, which a search would not."""

    def refuse(*_: object) -> None:
        raise ValueError("it declares a document type")

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    parser.Parse(data, True)


def _status(case: TestCase) -> TestStatus:
    # JUnit's <error> is any exception other than an assertion, which for us is a failure like another.
    for outcome in case.result:
        if isinstance(outcome, Error | Failure):
            return "error" if _NOT_LOADED.search(f"{outcome.type} {outcome.message}") else "failed"
    if any(isinstance(outcome, Skipped) for outcome in case.result):
        return "skipped"
    return "passed"
