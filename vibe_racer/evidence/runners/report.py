"""The results of one command, as they are gathered from its runners."""

import os
import re
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.evidence.results import TestStatus
from vibe_racer.text import one_line

MAX_TESTS = 200_000
# A test that is reported twice keeps its worse status.
SEVERITY: dict[TestStatus, int] = {"skipped": 0, "passed": 1, "error": 2, "failed": 3}
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\xa0]|(?<= ) |(?<=::) | $")
_VOLATILE = re.compile(
    r"(?<= at )0x[0-9a-f]{6,16}|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|(?<![\w.])(?:/private)?/(?:tmp|var/folders)/[^\s:'\"\]]+"
)


class Report:
    def __init__(self, cwd: Path) -> None:
        self.cwd = cwd
        self.tests: dict[str, TestStatus] = {}
        self.notes: list[str] = []
        self.has_runner = False
        self.stopped_early = False
        self._roots = sorted({str(cwd), str(cwd.resolve())}, key=len, reverse=True)

    def add(self, test: str, status: TestStatus) -> None:
        self.has_runner = True
        if len(self.tests) >= MAX_TESTS and status not in ("failed", "error"):
            return
        # Cases of one test may differ only in characters that cannot be shown.
        test = self.stable(_INVISIBLE.sub(lambda found: f"\\x{ord(found[0]):02x}", test))
        self.tests[test] = max(status, self.tests.get(test, status), key=SEVERITY.__getitem__)

    def stable(self, text: str) -> str:
        """One bounded line, with no secret and nothing that depends on where or when the command ran."""
        text = text[:4000].encode(errors="replace").decode()
        for root in self._roots:
            text = text.replace(f"file://{root}/", "").replace(f"{root}/", "").replace(root, ".")
        return one_line(secrets.mask(_VOLATILE.sub("…", text)), 500)

    def relative(self, path: str) -> str:
        if not path.startswith("/"):
            return path
        return min((os.path.relpath(path, root) for root in self._roots), key=len)
