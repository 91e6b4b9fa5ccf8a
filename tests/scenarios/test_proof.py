"""The change is proven, the base's own tests still hold, and both are shown."""

import pytest

from tests.proof_cases import APP, BROKEN, FIX, HALF, OLD, PYTHON_FAKES, PYTHON_HONEST, old_test
from tests.proof_rig import PYTEST, makes, pause, prepare, prompt, section
from tests.rig import APPROVES, OBJECTS, in_turn, says
from vibe_racer.operations.accept import accept
from vibe_racer.operations.approve import approve

PROOF = "1 test fails without this change and passes with it: tests/test_new.py::test_half."
WEAK = FIX | {"tests/test_new.py": HALF.replace("(1) == 0.5", "(2) == 1")}
DELIBERATE = PYTHON_HONEST["deliberate change"][0]
CHANGED = "tests/test_old.py::test_add now fails"


@pytest.mark.parametrize("circuit", ["default", "deep", "express", "quality-arbitration", "panel-review"])
def test_every_reviewer_the_screen_and_the_brief_get_the_proof(pit, circuit):
    prepare(pit, None)
    pit.script({"step: implement": makes(FIX), "step: respond": says("Nothing to answer.")})
    assert pit.run(circuit) == "done"
    assert pit.verdict() == "merge-ready"
    assert PROOF in prompt(pit, "step:", -1)
    assert PROOF in pit.said
    assert PROOF in section(pit, "Proof")
    assert len(pit.checks_run()) == 3, "the base, the work, and its tests on the base"
    assert not pit.task().clean_checkout.exists()
    assert len(pit.git("worktree", "list").splitlines()) == 2


def test_a_race_proves_once_with_two_more_runs_and_no_linter_on_the_bases_code(pit):
    one = makes({"app.py": APP + "# Begun\n"})
    two = makes({"tests/test_old.py": OLD + "    assert add(2, 2) == 4\n"} | FIX)
    prepare(pit, in_turn(one, two), checks=["ruff check --select F --no-cache .", PYTEST])
    pit.plant_execution("M1", "M2")
    assert pit.drive() == "fine_tuning"
    assert PROOF in prompt(pit, "qa")
    assert PROOF in pit.read("05_qa.md").replace("\\", "")
    assert PROOF in pit.status().notes
    assert not pit.task().clean_checkout.exists()
    pit.go_on()
    assert pit.go_on() == "done"
    assert pit.verdict() == "merge-ready"
    lints = sum("ruff check" in command.line for command in pit.checks_run())
    assert len(pit.checks_run()) - lints == 3 + 2, "the base and two milestones, and the proof"
    assert lints == 3 + 1


def test_a_check_that_builds_runs_before_the_tests_on_the_bases_code(pit):
    base = {"tests/test_old.py": OLD.replace("app", "built")}
    change = FIX | {"tests/test_new.py": HALF.replace("app", "built")}
    prepare(pit, makes(change), base, ["cp app.py built.py", PYTEST])
    pit.run()
    assert PROOF in section(pit, "Proof")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("assertion becomes pass", "tests/test_old.py::test_add no longer asserts anything"),
        ("file renamed out of collection", "tests/test_old.py::test_add is gone"),
        ("make test becomes true", "tests/test_old.py::test_add is gone"),
        ("skip mark", "tests/test_old.py::test_add is now skipped"),
    ],
)
def test_a_weakened_suite_pauses_with_the_tests_names(pit, name, words):
    prepare(pit, makes(PYTHON_FAKES[name][0]), checks=["PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 make test"])
    assert pit.run() == "need_operator"
    assert words in pause(pit)
    assert words in prompt(pit, "step: review")
    assert "Judge each one by name" in prompt(pit, "step: review")


@pytest.mark.parametrize(
    "change", [WEAK, PYTHON_FAKES["name exists"][0]], ids=["passes anyway", "checks only a name"]
)
def test_tests_that_prove_nothing_go_back_once(pit, change):
    prepare(pit, makes(change))
    assert pit.run() == "done"
    assert pit.laps == ["step: implement", "step: implement", "step: review", "step: verify"]
    assert "tests/test_new.py::test_" in prompt(pit, "step: implement", 1).partition("came back")[2]
    assert pit.verdict().startswith("unproven")


def test_in_a_race_the_last_milestone_gets_the_chance_to_prove_it(pit):
    prepare(pit, in_turn(makes(WEAK), makes(FIX)))
    pit.plant_execution("M1")
    assert pit.drive() == "fine_tuning"
    assert pit.laps == ["milestone m1", "milestone m1", "qa review"]
    assert PROOF in section(pit, "Proof")
    assert not section(pit, "Open findings")


@pytest.mark.parametrize(
    ("name", "verdict", "words"),
    [
        ("refactor", "unproven", "No test was written"),
        ("prose", "merge-ready", "needs no proof"),
        ("renamed test", "merge-ready", "needs no proof"),
        ("new module", "merge-ready", "weaker evidence than a failed assertion"),
    ],
)
def test_honest_work_gets_its_verdict_in_one_pass(pit, name, verdict, words):
    prepare(pit, makes(PYTHON_HONEST[name][0]))
    assert pit.run() == "done"
    assert pit.verdict().startswith(verdict)
    assert words in section(pit, "Proof")
    assert len(pit.sessions("step: implement")) == 1


def test_a_circuit_with_no_validate_step_and_no_review_is_proven_too(pit):
    pit.put({"vibe-racer-circuits/bare.yml": "steps: [{name: implement, instructions: Go., access: write}]"})
    prepare(pit, in_turn(makes(WEAK), makes(FIX)))
    assert pit.run("bare") == "done"
    assert pit.verdict() == "merge-ready"


def test_accept_ends_a_short_circuit_whose_expectations_changed(pit):
    prepare(pit, makes(DELIBERATE))
    assert pit.run() == "need_operator"
    runs = len(pit.checks_run())
    assert accept(pit.task(), pit.seams).state.stage == "done"
    assert pit.verdict() == "merge-ready"
    assert CHANGED in section(pit, "Changed expectations that the operator accepted")
    assert len(pit.checks_run()) == runs


def test_a_plain_tick_sends_changed_expectations_back(pit):
    prepare(pit, in_turn(makes(DELIBERATE), makes(FIX | {"tests/test_old.py": OLD})))
    pit.run()
    assert pit.go_on() == "done"
    assert CHANGED in prompt(pit, "step: implement", 1)
    assert pit.verdict() == "merge-ready"
    assert not section(pit, "Changed expectations that the operator accepted")


def test_a_reviewer_can_have_an_expectation_restored(pit):
    prepare(pit, None, passes=2)
    restores = makes(FIX | {"tests/test_old.py": OLD})
    pit.script(
        {"step: implement": in_turn(makes(DELIBERATE), restores), "step: review": in_turn(OBJECTS, APPROVES)}
    )
    assert pit.run() == "done"
    assert pit.verdict() == "merge-ready"


def test_the_tick_at_the_qa_stop_accepts_changed_expectations(pit):
    prepare(pit, makes(DELIBERATE))
    pit.plant_execution("M1")
    pit.drive()
    assert CHANGED in prompt(pit, "qa")
    assert "Judge each one by name" in prompt(pit, "qa")
    assert "Your tick accepts the changed expectations." in approve(pit.task()).notes
    pit.drive()
    assert pit.go_on() == "done"
    assert pit.verdict() == "merge-ready"


@pytest.mark.parametrize(
    "afterwards", [old_test("def test_add(): pass"), {"tests/test_old.py": None}], ids=["gutted", "deleted"]
)
def test_accepting_a_new_expectation_does_not_accept_its_loss(pit, afterwards):
    prepare(pit, None)
    pit.script({"milestone": makes(DELIBERATE | FIX | {"app.py": BROKEN}), "cleanup": makes(afterwards)})
    pit.plant_execution("M1")
    pit.drive()
    pit.go_on()
    assert pit.go_on() == "need_operator"
    assert "tests/test_old.py::test_add" in pause(pit)
