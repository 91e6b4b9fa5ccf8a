"""The reporters and the proof in the real sandbox, through the installed command."""

import shutil

from tests.evidence_rig import RUNNERS
from tests.proof_cases import FIX, JS_FIX, NODE
from tests.proof_rig import PYTEST, makes, pause, prepare, section

PYTHON_PROOF = "tests/test_new.py::test_half"
NODE_PROOF = "test/new.test.js::halves"
UNITTEST = "import unittest\nclass Old(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(1 + 1, 2)\n"


def test_three_runners_report_by_test_and_the_proof_is_shown_everywhere(sandboxed, need):
    need(shutil.which("node"), "Node")
    racer = sandboxed
    checks = [f"{PYTEST} tests", "python -m unittest test_unit", "node --test"]
    litter = "cp /bin/true built && git add -A"
    prepare(racer, makes(FIX | JS_FIX, litter), NODE | {"test_unit.py": UNITTEST}, checks)
    screen = " ".join(racer("run", "Halve exactly", "--circuit", "default").split())
    (run,) = racer.runs()
    (artifact,) = (found for found in racer.of_run("artifacts", run) if found["description"] == "proof")
    assert racer.state()["verdict"] == "merge-ready"
    for shown in (screen, section(racer, "Proof"), artifact["data"].replace("\\", "")):
        assert f"2 tests fail without this change and pass with it: {NODE_PROOF}, {PYTHON_PROOF}." in shown
        assert "All 3 tests of the base hold." in shown
    assert "built" not in racer.tree()
    assert "built (compiled output)" in section(racer, "Open risks")
    assert len(racer.git("worktree", "list").splitlines()) == 2


def test_tick_accept_ends_a_task_that_changes_what_jest_expects(sandboxed, need):
    need((RUNNERS / "node_modules").exists(), "Jest in $TEST_RUNNERS")
    racer = sandboxed
    test = 'it("is", () => expect(require("./app")).toBe(%d));'
    base = {"package.json": "{}", "app.js": "module.exports = 1;", "app.test.js": test % 1}
    change = {"app.js": "module.exports = 2;", "app.test.js": test % 2}
    prepare(racer, makes(change), base)
    racer.configure(
        commands={"validate": [f"{RUNNERS}/node_modules/.bin/jest"]}, sandbox={"allow_read": [str(RUNNERS)]}
    )
    racer("run", "Make it two", "--circuit", "default", code=None)
    assert "app.test.js::is now fails" in pause(racer)
    racer("tick", 1, "--accept")
    assert racer.state()["verdict"] == "merge-ready"
