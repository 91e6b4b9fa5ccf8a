import pytest

from vibe_racer.evidence.baseline import after_rerun, compare, fails, is_covered, remarks
from vibe_racer.evidence.proof import runs_tests
from vibe_racer.evidence.results import CheckResult, Proof


def result(code=1, command="make test", **more):
    return CheckResult(command=command, code=code, output="", **more)


OLD_RED = result(tests={"a": "failed", "b": "passed"})


def test_a_pass_gives_its_count():
    assert (
        compare(result(0, tests={"a": "passed", "b": "passed"}), None).headline
        == "make test: passed (2 tests)"
    )


def test_an_old_failure_is_tolerated():
    found = compare(OLD_RED, OLD_RED)
    assert not found.blocks
    assert found.old_failures == ["a"]
    assert found.headline == "make test: failed with exit code 1, as it did before this task (1 failing test)"


def test_a_new_failure_is_named():
    found = compare(result(tests={"a": "failed", "b": "failed"}), OLD_RED)
    assert found.blocks
    assert found.headline == "make test: failed with exit code 1. New: b"


@pytest.mark.parametrize(
    ("now", "before"),
    [
        (OLD_RED, None),
        (result(), result(0)),
        (result(tests={"a": "passed", "b": "failed"}), OLD_RED),
        (result(2, tests={"file": "error"}), OLD_RED),
        (result(), OLD_RED),
        (result(findings=["a.py: unused"]), OLD_RED),
        (result(tests=OLD_RED.tests, findings=["a.py: unused"]), OLD_RED),
        (result(tests={"a": "passed", "b": "passed"}), OLD_RED),
        (result(tests={"a": "failed"}, stopped_early=True), OLD_RED),
        (result(124, tests=OLD_RED.tests), OLD_RED),
        (result(1), result(127)),
        (result(127, findings=["b: not found"]), result(127, findings=["a: not found"])),
        (result(findings=["x", "x"]), result(findings=["x"])),
        (OLD_RED, result(findings=["a.py: unused"])),
        (result(0, tests={"a": "failed"}), result(0, tests={"a": "passed"})),
    ],
)
def test_any_other_failure_blocks(now, before):
    assert compare(now, before).blocks
    assert not is_covered(now, before)


def test_fewer_failures_are_covered_whatever_the_exit_code_counts():
    assert is_covered(OLD_RED, result(2, tests={"a": "failed", "b": "failed"}))
    assert is_covered(result(findings=["x"]), result(findings=["x", "x"]))
    assert is_covered(result(0), None)


def test_an_exit_code_alone_promises_nothing():
    assert "only the exit code is known" in compare(result(), result()).headline


def test_what_passes_in_either_run_is_flaky():
    merged = after_rerun(OLD_RED, result(tests={"a": "passed", "b": "failed"}))
    assert merged.flaky == ["a", "b"]
    assert not fails(merged)


def test_a_flaky_test_does_not_excuse_a_steady_failure():
    merged = after_rerun(result(tests={"a": "failed", "b": "failed"}), OLD_RED)
    assert merged.flaky == ["b"]
    assert merged.failing_tests == ["a"]


@pytest.mark.parametrize(
    "second",
    [
        result(0, tests={"a": "skipped", "b": "passed"}),
        result(124),
        result(tests={"a": "passed", "b": "passed"}, findings=["a.py: unused"]),
    ],
)
def test_a_second_run_that_does_not_pass_clears_nothing(second):
    assert fails(after_rerun(OLD_RED, second))


def test_remarks():
    assert remarks(
        [
            after_rerun(result(command="lint"), result(0, "lint")),
            result(0, "jest", has_report=True),
            result(0, "pytest", tests={"a": "skipped", "b": "passed"}),
            result(0, "ruff check tests"),
        ]
    ) == [
        "lint: flaky. It failed, and passed when run again.",
        "jest: ran no test.",
        "pytest: skipped 1 of 2 tests.",
    ]
    assert "no results by test" in remarks([result(0)])[0]


@pytest.mark.parametrize(
    "command", ["make check", "npm run test:unit", "./test", "bundle exec rspec", "ruff . && sh tests/a.sh"]
)
def test_commands_that_run_tests(command):
    assert runs_tests(result(command=command))


@pytest.mark.parametrize(
    "command",
    ["uv run mypy tests", "npm run lint", "cargo clippy --tests", "test -f a", "npm run build", "true"],
)
def test_commands_that_do_not(command):
    assert not runs_tests(result(command=command))


def test_the_lines_of_a_proof_are_bounded():
    names = [f"{'x' * 400}{n}" for n in range(1000)]
    found = Proof(is_needed=True, tests_written=True, proving=names, changed_expectations=names)
    assert len("".join(found.lines)) < 2000


def test_a_line_of_proof_names_only_as_many_tests_as_fit():
    proof = Proof(is_needed=True, tests_written=True, proving=[letter * 70 for letter in "abcde"])
    assert proof.lines[0].endswith(f"{'a' * 70}, {'b' * 70} and 3 more.")
