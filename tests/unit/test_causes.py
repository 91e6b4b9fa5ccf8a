"""What the trial says of a check that fails."""

import pytest

from vibe_racer.checks import causes
from vibe_racer.evidence.results import CheckResult
from vibe_racer.evidence.runners import findings


def failed(output="", **more):
    return CheckResult(command="t", code=1, output=output, **more)


def test_a_name_that_is_merely_absent_does_not_blame_the_sandbox():
    inside = failed(tests={"broken": "failed", "a[1]": "passed"})
    outside = failed(tests={"broken": "failed", "a[2]": "passed"})
    assert causes.by_comparison(inside, outside) == "It fails outside the sandbox too: broken"


@pytest.mark.parametrize(
    ("inside", "harm"),
    [
        (failed(tests={"broken": "failed", "net": "failed"}), "(net)"),
        (failed(tests={"broken": "failed"}, stopped_early=True), "(it ran 1 of 2 tests there)"),
    ],
)
def test_the_sandbox_is_blamed_only_for_what_it_did(inside, harm):
    outside = failed(tests={"broken": "failed", "net": "passed"})
    assert causes.by_comparison(inside, outside).startswith(f"The sandbox is the cause {harm}.")


@pytest.mark.parametrize(
    ("output", "quoted"),
    [
        (
            "✖ 2 problems (0 errors, 2 warnings)\nnpm error audit is down\nnpm error A complete log is in: x",
            "npm error audit is down",
        ),
        (" --> a.py:7:1\n7 | error_cls: int\nFound 2 errors.\n[*] 1 fixable error", "Found 2 errors."),
        ("a.py:1:1: E1 bad\na.py:2:1: E1 bad\nmake: *** [lint] Error 1", "2 findings"),
    ],
)
def test_the_line_that_tells_is_quoted(output, quoted):
    result = failed(output, findings=["a", "b"])
    assert causes.by_comparison(result, result) == f"It fails outside the sandbox too: {quoted}"


def test_the_diff_of_a_proposed_fix_is_no_finding():
    output = "UP006 Use `list`\n --> a.py:7:1\n  - errors: List\n7 + errors: list\nFound 1 error."
    assert findings.extract(output, str, only_located=False) == ["a.py: UP006 Use `list`"]
