"""The files that our own reporters write: one for each run, with a JSON object on each line.

A line is {"file": …, "names": […], "status": …} for a test, or {"finished": true} at the end.
"""

import json
from pathlib import Path

from vibe_racer.evidence.results import WHOLE_SUITE
from vibe_racer.evidence.runners import untrusted
from vibe_racer.evidence.runners.report import SEVERITY, Report


def read(results_dir: Path, report: Report) -> None:
    allowance = untrusted.MAX_BYTES
    for path in untrusted.matching(results_dir, ["*.jsonl"]):
        data = untrusted.read(path, allowance)
        if data is None:
            continue
        allowance -= len(data)
        report.has_runner = True
        lines = data.splitlines()
        for line in lines:
            _add(line, report)
        if not lines or b'"finished"' not in lines[-1][:12]:
            report.stopped_early = True


def _add(line: bytes, report: Report) -> None:
    try:
        record = json.loads(line)
    except ValueError, RecursionError:  # the runner was ended in the middle of a line
        return
    match record:
        case {"file": str(file), "names": list(names), "status": str(given)}:
            parts = [report.relative(file), *map(str, names)]
            test = "::".join(part for part in parts if part not in ("", ".")) or WHOLE_SUITE
            for status in SEVERITY:
                if status == given:
                    report.add(test, status)
