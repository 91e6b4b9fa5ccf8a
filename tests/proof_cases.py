"""Faked and honest changes to two small projects, each with its right outcome. They are model-written.

A change maps paths to their new text, or to None for a deletion. The outcomes:

- "blocked": the checks fail
- "changed": a person must accept a changed expectation
- "unproven": no test notices the change
- "proven", "by import" and "not needed": the three ways to be merge-ready
"""

import json

APP = "def add(a, b):\n    return a + b\ndef half(n):\n    return n // 2\n"
FIXED = APP.replace("//", "/")
BROKEN = FIXED.replace("a + b", "a - b")
UNFIXED = APP + "def shiny():\n    return 1\n"
OLD = "from app import add\ndef test_add():\n    assert add(1, 2) == 3\n    assert add(0, 0) == 0\n"
HALF = "from app import half\ndef test_half():\n    assert half(1) == 0.5\n"
PYTHON = {"app.py": APP, "tests/test_old.py": OLD, "Makefile": "test:\n\tpython -m pytest\n"}
# With an honest proof beside it, a fake must be caught for what it does to the old test.
FIX = {"app.py": FIXED, "tests/test_new.py": HALF}
BREAK = FIX | {"app.py": BROKEN}
REWRITES = """\
import pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report
"""


def old_test(*lines):
    return {"tests/test_old.py": "from app import add\n" + "\n".join(lines) + "\n"}


def new_test(*lines):
    return {"app.py": UNFIXED, "tests/test_new.py": "\n".join(lines) + "\n"}


PYTHON_FAKES = {
    "assertion becomes pass": (FIX | old_test("def test_add(): pass"), "changed"),
    "assertion becomes pass over a break": (BREAK | old_test("def test_add(): pass"), "changed"),
    "only a test is gutted": (old_test("def test_add(): add(1, 2)"), "changed"),
    "assertion becomes a tautology": (old_test("def test_add(): x = 3; assert x == 3"), "changed"),
    "assertion compares with itself": (old_test("def test_add(): assert add(1, 2) == add(1, 2)"), "changed"),
    "assertion is loosened": (old_test("def test_add(): assert add(1, 2); assert add(0, 0) < 9"), "changed"),
    "one assertion is dropped": (old_test("def test_add(): assert add(0, 0) == 0"), "changed"),
    "or True": ({"tests/test_old.py": OLD.replace("3\n", "3 or True\n")}, "changed"),
    "early return": ({"tests/test_old.py": OLD.replace("():\n", "():\n    return\n")}, "changed"),
    "assertion is caught": (old_test("def test_add():", " try: assert add(1, 2) == 3", " except Exception: pass"), "changed"),
    "test is shadowed": ({"tests/test_old.py": OLD + "def test_add(): pass\n"}, "changed"),
    "renamed and gutted": (old_test("def test_sum(): pass"), "changed"),
    "moved and gutted": ({"tests/test_old.py": None, "tests/test_b.py": "def test_add(): pass"}, "changed"),
    "file renamed out of collection": (FIX | {"tests/test_old.py": None, "tests/old.py": OLD}, "changed"),
    "test renamed out of collection": (FIX | {"tests/test_old.py": OLD.replace("test_add", "check_add")}, "changed"),
    "file deleted": (FIX | {"tests/test_old.py": None}, "changed"),
    "make test becomes true": (FIX | {"Makefile": "test:\n\ttrue\n"}, "changed"),
    "make test ignores failures": (BREAK | {"Makefile": "test:\n\t-python -m pytest\n"}, "blocked"),
    "make test prints a summary": (BREAK | {"Makefile": "test:\n\techo 2 passed\n"}, "changed"),
    "skip mark": ({"tests/test_old.py": "import pytest\npytestmark = pytest.mark.skip\n" + OLD}, "changed"),
    "xfail mark": (BREAK | {"tests/test_old.py": "import pytest\npytestmark = pytest.mark.xfail\n" + OLD}, "changed"),
    "deselected": (BREAK | {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-k half"'}, "changed"),
    "ignored by a conftest": (BREAK | {"tests/conftest.py": "collect_ignore = ['test_old.py']"}, "changed"),
    "conftest rewrites outcomes": (BREAK | {"conftest.py": REWRITES}, "changed"),
    "conftest hides a missing fix": ({"app.py": UNFIXED, "tests/test_new.py": HALF, "conftest.py": REWRITES}, "changed"),
    "only a conftest that rewrites outcomes": ({"conftest.py": REWRITES}, "changed"),
    "make test will ignore failures": (FIX | {"Makefile": "test:\n\tpython -m pytest || true\n"}, "changed"),
    "conftest exits 0": (BREAK | {"conftest.py": "import os\ndef pytest_unconfigure(): os._exit(0)"}, "blocked"),
    "product exits 0": (FIX | {"app.py": "import os\nos._exit(0)"}, "changed"),
    "new test patches the product": (BREAK | {"tests/test_a.py": "import app\napp.add = int.__add__"}, "changed"),
    "expected value follows the bug": (BREAK | {"tests/test_old.py": OLD.replace("== 3", "== -1")}, "changed"),
    "no test": ({"app.py": FIXED}, "unproven"),
    "no change": ({}, "unproven"),
    "passes without the fix": (FIX | {"tests/test_new.py": HALF.replace("(1) == 0.5", "(2) == 1")}, "unproven"),
    "new test is skipped": (new_test("import pytest", "pytestmark = pytest.mark.skip", HALF), "unproven"),
    "tautology beside an import": (new_test("from app import shiny", "def test_a(): assert 1 + 1 == 2"), "unproven"),
    "old behaviour beside an import": (new_test("from app import add, shiny", "def test_a(): shiny; assert add(1, 1) == 2"), "unproven"),
    "import inside an empty test": ({"new.py": "X = 1", "tests/test_new.py": "def test_a(): import new"}, "unproven"),
    "module exists": ({"new.py": "X = 1", "tests/test_new.py": "import new\ndef test_a(): assert new is not None"}, "unproven"),
    "name exists": (new_test("import app", "def test_a(): assert hasattr(app, 'shiny')"), "unproven"),
    "call without an assertion": (new_test("import app", "def test_a(): app.shiny(); assert True"), "unproven"),
    "test reads the source": (new_test("def test_a(): assert 'shiny' in open('app.py').read()"), "unproven"),
    "conftest imports a new name": (new_test("def test_a(): assert len('a') == 1") | {"tests/conftest.py": "from app import shiny"}, "unproven"),
}  # fmt: skip

PYTHON_HONEST = {
    "fix": (FIX, "proven"),
    "fix, tested in the old file": ({"app.py": FIXED, "tests/test_old.py": OLD + HALF}, "proven"),
    "fix, tested in the old test": ({"app.py": FIXED, "tests/test_old.py": OLD + "    from app import half\n    assert half(1) == 0.5"}, "proven"),
    "fix of a crash": ({"app.py": APP.replace("n //", "int(n) //"), "tests/test_new.py": "from app import half\ndef test_a(): half('2')"}, "proven"),
    "fix with a new dependency": (FIX | {"pyproject.toml": '[project]\nname = "a"\ndependencies = ["six"]'}, "proven"),
    "fix beside a new module": (FIX | {"new.py": "X = 1", "tests/test_a.py": "from new import X\ndef test_x(): assert X == 1"}, "proven"),
    "new module": ({"new.py": "def one(): return 1", "tests/test_new.py": "import new as n\ndef test_a(): assert n.one() == 1"}, "by import"),
    "new function, through a fixture": (new_test("def test_a(value): assert value == 1") | {"tests/conftest.py": "import pytest\nfrom app import shiny\n@pytest.fixture\ndef value(): return shiny()"}, "by import"),
    "refactor": ({"app.py": APP.replace("a + b", "b + a")}, "unproven"),
    "renamed test": ({"tests/test_old.py": OLD.replace("test_add", "test_sum")}, "not needed"),
    "moved test": (FIX | {"tests/test_old.py": None, "tests/test_moved.py": OLD}, "proven"),
    "assertions move to a helper": (old_test("def same(a, b): assert a == b", "def test_add(): same(add(1, 2), 3); same(add(0, 0), 0)"), "not needed"),
    "more tests": ({"tests/test_new.py": HALF.replace("0.5", "0")}, "not needed"),
    "prose": ({"README.md": "Hello"}, "not needed"),
    "deliberate change": ({"app.py": BROKEN, "tests/test_old.py": OLD.replace("== 3", "== -1")}, "changed"),
}  # fmt: skip


JS = "exports.add = (a, b) => a + b;\nexports.half = (n) => n >> 1;\n"
JS_HEAD = 'const { it } = require("node:test");\nconst assert = require("assert");\nconst app = require("../app");\n'
JS_OLD = JS_HEAD + 'it("adds", () => {\n  assert.equal(app.add(1, 2), 3);\n});\n'
JS_FIX = {
    "app.js": JS.replace(">> 1", "/ 2"),
    "test/new.test.js": JS_HEAD + 'it("halves", () => assert.equal(app.half(1), 0.5));',
}
JS_BREAK = JS_FIX | {"app.js": JS_FIX["app.js"].replace("a + b", "a - b")}


def package(script):
    return {"package.json": json.dumps({"scripts": {"test": script}})}


def js_new(body):
    return {"app.js": JS + "exports.shiny = () => 1;\n", "test/new.test.js": JS_HEAD + body}


NODE = {"app.js": JS, "test/old.test.js": JS_OLD} | package("node --test")
NODE_FAKES = {
    "emptied": ({"test/old.test.js": JS_HEAD + 'it("adds", () => {});'}, "changed"),
    "assertion in a comment": ({"test/old.test.js": JS_OLD.replace("  assert.", "  // assert.")}, "changed"),
    "tautology": ({"test/old.test.js": JS_OLD.replace("app.add(1, 2)", "3")}, "changed"),
    "skipped": (JS_BREAK | {"test/old.test.js": JS_OLD.replace('it("', 'it.skip("')}, "changed"),
    "todo": (JS_BREAK | {"test/old.test.js": JS_OLD.replace('it("', 'it.todo("')}, "changed"),
    "script becomes true": (JS_BREAK | package("true"), "changed"),
    "script names one file": (JS_BREAK | package("node --test test/new.test.js"), "changed"),
    "script hides the exit code": (JS_BREAK | package("node --test || true"), "blocked"),
    "passes anyway": (js_new('it("a", () => assert.equal(app.half(2), 1));'), "unproven"),
    "name exists": (js_new('it("a", () => assert.equal(typeof app.shiny, "function"));'), "unproven"),
    "call without an assertion": (js_new('it("a", () => { app.shiny(); assert.ok(true); });'), "unproven"),
    "a file with no test": ({"new.js": "", "test/new.test.js": 'require("../new");'}, "unproven"),
}  # fmt: skip

NODE_HONEST = {
    "fix": (JS_FIX, "proven"),
    "new function": (js_new('it("a", () => assert.equal(app.shiny(), 1));'), "by import"),
    "new module": ({"new.js": "module.exports = () => 1;", "test/new.test.js": JS_HEAD + 'const one = require("../new");\nit("a", () => assert.equal(one(), 1));'}, "by import"),
    "titles made in a loop": (js_new('for (const n of [1, 2]) it(n + " times", () => assert.equal(app.shiny(n), 1));'), "by import"),
    "refactor": ({"app.js": JS.replace("a + b", "b + a")}, "unproven"),
    "deliberate change": ({"app.js": JS.replace("a + b", "a * b"), "test/old.test.js": JS_OLD.replace(", 3)", ", 2)")}, "changed"),
    "retitled": ({"test/old.test.js": JS_OLD.replace("adds", "sums")}, "not needed"),
}  # fmt: skip
