"""Tests with another name in each run hold, and a case that is really gone does not."""

from types import SimpleNamespace

import pytest

from vibe_racer.evidence.expectations import in_results
from vibe_racer.evidence.results import CheckResult

PLAN = SimpleNamespace(before=[], after=[])


def run(*cases, status="passed", name="t.py::test_a[{}]"):
    return CheckResult(command="t", code=0, output="", tests={name.format(case): status for case in cases})


def fates(baseline, again, current, base_tests):
    return list(in_results(PLAN, baseline, current, base_tests, again).values())


@pytest.mark.parametrize("name", ["t.py::test_a[{}]", "a.test.js::reads {}", "pkg::TestA/{}"])
@pytest.mark.parametrize(
    "values",
    [
        [f"01-04-2030 18:13:2{n}" for n in range(4)],
        ["qwx", "ik", "zz9", "po"],
        ["0x7f1", "0x7e2", "0x3", "0x4"],
    ],
)
def test_a_name_that_changes_by_itself_holds(name, values):
    assert fates(*(run("fixed", value, name=name) for value in values)) == []


def test_such_a_test_is_still_judged():
    assert fates(run(1), run(2), run(3, status="skipped"), run(4)) == ["is now skipped"]
    assert fates(run(1), run(2), run(3), run(4, status="failed")) == ["now fails"]


def test_such_a_case_cannot_be_removed_or_swapped():
    assert fates(run("x", 1), run("x", 2), run("x"), run("x", 4)) == ["is gone"]
    assert fates(run("x", 1), run("x", 2), run("x", "easy"), run("x", 4)) == ["is gone"]


def test_a_steady_case_beside_it_cannot_be_changed():
    assert fates(run(1, 404), run(2, 404), run(3, 410), run(4, 410)) == ["is gone"]
