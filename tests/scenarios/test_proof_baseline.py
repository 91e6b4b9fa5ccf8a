"""Old failures are tolerated one by one, and a failure is run again before anyone pays for it."""

import pytest

from tests.proof_cases import BREAK, FIX, FIXED, HALF, OLD
from tests.proof_rig import PYTEST, RED, builds_with, makes, pause, prepare, prompt, section
from tests.rig import in_turn
from vibe_racer.checks import old_failures
from vibe_racer.tasks import discovery
from vibe_racer.tasks.work_records import LastChecks

FAILING = "not merge-ready: the checks fail"
RUFF = "ruff check --select F --no-cache ."


def run_past_the_baseline(pit):
    assert pit.run() == "need_operator"
    assert pit.state()["pause_kind"] == "baseline"
    assert not pit.laps
    return pit.go_on()


@pytest.mark.parametrize("change", [{"app.py": FIXED + "("}, BREAK], ids=["a syntax error", "a wrong result"])
def test_an_old_red_test_hides_no_new_failure(pit, change):
    prepare(pit, makes(change), RED)
    assert run_past_the_baseline(pit) == "need_operator"
    assert pit.verdict() == FAILING
    assert "New: tests/test_old.py" in pause(pit)


def test_old_findings_of_a_linter_may_move_but_not_grow(pit):
    old = "import os\nimport re\n"
    passes = in_turn(makes({"util.py": old + "import sys\n"}), makes({"util.py": "# Moved down\n" + old}))
    prepare(pit, passes, {"util.py": old}, [RUFF], passes=2)
    assert run_past_the_baseline(pit) == "done"
    assert "New: util.py: F401 [*] `sys` imported but unused" in prompt(pit, "step: implement", 1)
    assert "failing as before this task" in pit.verdict()


def test_accepted_failures_stop_no_later_task_and_a_new_one_does(pit):
    prepare(pit, makes(FIX), RED)
    assert run_past_the_baseline(pit) == "done"
    assert "1 test was failing before" in section(pit, "Proof")
    assert pit.run() == "done"
    pit.commit({"tests/test_redder.py": RED["tests/test_red.py"]})
    assert pit.run() == "need_operator"
    assert "tests/test_redder.py::test_red" in pause(pit, 3)


def test_an_old_failure_that_has_passed_is_tolerated_no_more(pit):
    prepare(pit, in_turn(makes({"app.py": FIXED}), makes({"app.py": FIXED.replace("/", "//")})))
    pit.commit({"tests/test_new.py": HALF})
    pit.plant_execution("M1", "M2")
    pit.drive()
    assert pit.go_on() == "need_operator"
    assert pit.statuses() == {"M1": "done", "M2": "needs_operator"}


@pytest.mark.parametrize("code", [127, 126], ids=["missing", "not executable"])
@pytest.mark.parametrize("when", ["at the pause", "during the work"])
def test_a_check_that_could_not_start_is_asked_about_again_once_it_fails_otherwise(pit, tmp_path, code, when):
    tool = tmp_path / "tool"
    if code == 126:
        tool.touch()
    script = "#!/bin/sh\necho 'app.py:1:1: E1 bad'; exit 1\n"

    def builder(turn):
        pit.put({"tool": script}, tmp_path)
        return makes({"app.py": FIXED})(turn)

    prepare(pit, builder, checks=[str(tool)])
    pit.run()
    assert f"exit code {code}" in pause(pit)
    if when == "at the pause":
        pit.put({"tool": script}, tmp_path)
    else:  # a project's record may hold such a failure, though a tick adds none
        [task] = discovery.all_tasks(pit.project)
        old_failures.accept(pit.project, task.records.load(LastChecks).results)
    assert pit.go_on() == "need_operator"
    assert pit.state()["pause_kind"] == "baseline"
    assert "E1 bad" in pause(pit)
    assert pit.go_on() == "done"


@pytest.mark.parametrize("check", ["nonesuch", "make lint", "false the-tests-are-left-out"])
def test_no_tick_tolerates_a_check_that_could_not_start(pit, check):
    prepare(pit, makes(FIX), {"Makefile": "lint:\n\tnonesuch\n"}, [check])
    assert run_past_the_baseline(pit) == "need_operator"
    assert not pit.laps
    assert "or delete it" in pause(pit) or "install its program" in pause(pit)
    assert "sandbox.unconfined" not in pause(pit)
    assert "decide to go on" not in pause(pit)


CASES = "import app, pytest, uuid\n@pytest.mark.parametrize('x', {})\ndef test_case(x): assert x\n"


def test_cases_with_another_name_in_each_run_hold(pit):
    prepare(pit, makes(FIX), {"tests/test_cases.py": CASES.format("[uuid.uuid4().hex]")})
    assert pit.run() == "done"
    assert pit.verdict() == "merge-ready"


def test_a_case_that_the_product_has_replaced_is_gone(pit):
    files = {"codes.py": "ALL = [404]", "tests/test_cases.py": "import codes\n" + CASES.format("codes.ALL")}
    prepare(pit, makes(FIX | {"codes.py": "ALL = [410]"}), files)
    assert pit.run() == "need_operator"
    assert "is gone" in pause(pit)


def test_with_only_an_exit_code_it_is_not_claimed_that_nothing_new_fails(pit):
    prepare(pit, makes({"app.py": FIXED}), checks=["false"])
    assert run_past_the_baseline(pit) == "done"
    assert "only the exit code is known" in section(pit, "Open risks")
    assert pit.verdict().startswith("unproven")


@pytest.mark.parametrize(
    ("test", "remark"),
    [("", "ran no test"), ("import unittest\n@unittest.skip('')\nclass T(unittest.TestCase):\n def test(s): 1", "skipped 1 of 1")],
)  # fmt: skip
def test_a_suite_that_runs_little_is_reported(pit, test, remark):
    prepare(pit, makes({"app.py": FIXED}), {"test_it.py": test}, ["python -m unittest || true"])
    pit.run()
    assert remark in section(pit, "Open risks")


def fails_on_run(number, folder):
    """The source of a test that counts its runs outside the checkout."""
    return (
        "def test_timing():\n"
        f"    with open('{folder}/runs', 'a') as runs:\n"
        f"        assert runs.write('x') and runs.tell() != {number}\n"
    )


@pytest.mark.parametrize("run", [1, 2, 3], ids=["on the base", "on the work", "among the base's tests"])
def test_a_test_that_fails_once_costs_nothing_and_is_reported(pit, tmp_path, run):
    change = {"app.py": FIXED, "tests/test_old.py": OLD + HALF}
    prepare(pit, makes(change), {"tests/test_timing.py": fails_on_run(run, tmp_path)}, passes=3)
    assert pit.run() == "done"
    assert pit.verdict() == "merge-ready"
    assert len(pit.sessions("step: implement")) == 1
    assert "flaky, failing in one of two runs: tests/test_timing.py::test_timing" in pit.said


def test_a_command_that_fails_once_is_reported_as_flaky(pit, tmp_path):
    prepare(pit, makes({"app.py": FIXED}), checks=[f"echo >> {tmp_path}/n; [ $(wc -l < {tmp_path}/n) != 2 ]"])
    assert pit.run() == "done"
    assert "flaky. It failed, and passed when run again" in section(pit, "Open risks")


def test_an_old_test_that_fails_once_on_the_bases_code_proves_nothing(pit, tmp_path):
    change = FIX | {"tests/test_new.py": HALF.replace("(1) == 0.5", "(2) == 1")}
    prepare(pit, makes(change), {"tests/test_timing.py": fails_on_run(3, tmp_path)})
    assert pit.run() == "done"
    assert pit.verdict().startswith("unproven")


RUNNER = """
mkdir -p out; code=0
{ echo '<testsuite>'
  for t in spec/*.sh; do
    if sh $t; then result=; else result='<failure/>'; code=1; fi
    echo "<testcase classname='spec' name='$(basename $t .sh)'>$result</testcase>"
  done
  echo '</testsuite>'; } > out/results.xml
exit $code
"""


def test_junit_files_give_results_by_test_for_any_runner(pit):
    base = {
        "run.sh": RUNNER,
        "app.sh": "echo 1",
        "spec/red.sh": "false",
        "spec/says.sh": '[ -n "$(sh app.sh)" ]',
    }
    fix = {"app.sh": "echo 2", "spec/two.sh": '[ "$(sh app.sh)" = 2 ]'}
    prepare(pit, makes(fix), base, ["true", "sh run.sh"], reports=["out/*.xml"])
    assert run_past_the_baseline(pit) == "done"
    assert "passes with it: spec::two" in section(pit, "Proof")
    builds_with(pit, makes({"app.sh": "true"}))
    assert pit.run() == "need_operator"
    assert "New: spec::says" in pause(pit, 2)


def test_a_check_that_is_added_later_is_set_against_the_base_first(pit):
    prepare(pit, makes(FIX), {"util.py": "import os\n"})
    pit.plant_execution("M1")
    pit.drive()
    pit.configure(commands={"validate": [RUFF, PYTEST]})
    assert pit.go_on() == "need_operator"
    assert pit.state()["pause_kind"] == "baseline"
    assert pit.go_on() == "need_decision"
    assert len(pit.sessions("cleanup")) == 1
