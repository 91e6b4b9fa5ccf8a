"""Faked and honest changes, judged by running real checks on the four trees of the proof."""

import json
import shutil

import pytest

from tests.evidence_rig import RUNNERS, check, environment, write
from vibe_racer.evidence import baseline, proof


def prove(top, base, change, *commands):
    """The proof of a change, or None when the checks themselves block it."""

    def tree(name, *layers):
        for layer in layers:
            write(top / name, layer)
        return top / name

    def run(folder):
        return [check(command, folder) for command in commands]

    def reader(folder):
        return lambda path: (folder / path).read_bytes() if (folder / path).exists() else None

    old = tree("base", base)
    new = tree("new", base, change)
    plan = proof.plan(list(change), reader(old), reader(new), list(commands), lambda p: p.endswith(".md"))
    before = run(old)
    now = run(new)
    if any(baseline.compare(result, was).blocks for result, was in zip(now, before, strict=True)):
        return None
    return proof.judge(
        plan,
        baseline=before,
        current=now,
        on_base=plan.on_base and run(tree("on_base", base, plan.on_base)),
        base_tests=plan.base_tests and run(tree("base_tests", base, change, plan.base_tests)),
    )


def verdict(found):
    if found is None:
        return "blocked"
    if found.changed_expectations:
        return "changed"
    if not found.is_proven:
        return "unproven"
    if not found.is_needed:
        return "not needed"
    return "proven" if found.proving else "by import"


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
REWRITES = """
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


@pytest.mark.parametrize("name", PYTHON_FAKES | PYTHON_HONEST)
def test_python(tmp_path, name):
    change, expected = (PYTHON_FAKES | PYTHON_HONEST)[name]
    found = prove(tmp_path, PYTHON, change, "make test")
    assert verdict(found) == expected, found


def test_the_lines_name_the_tests(tmp_path):
    assert prove(tmp_path / "fix", PYTHON, FIX, "make test").lines == [
        "1 test fails without this change and passes with it: tests/test_new.py::test_half.",
        "The base's one passing test holds.",
    ]
    gutted = prove(tmp_path / "gutted", PYTHON, old_test("def test_add(): pass"), "make test")
    assert gutted.changed_expectations == ["tests/test_old.py::test_add no longer asserts anything"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"app.py": FIXED}, "proven"),
        ({"app.py": UNFIXED}, "unproven"),
        ({"tests/test_new.py": None}, "changed"),
        ({"tests/test_new.py": HALF.replace("0.5", "0")}, "changed"),
        ({"app.py": FIXED + "("}, "blocked"),
    ],
)
def test_with_an_old_red_test(tmp_path, change, expected):
    assert verdict(prove(tmp_path, PYTHON | {"tests/test_new.py": HALF}, change, "make test")) == expected


def test_a_loosened_linter(tmp_path):
    base = PYTHON | {"pyproject.toml": '[tool.ruff.lint]\nselect = ["F"]\n'}
    change = FIX | {"app.py": "import os\n" + FIXED, "pyproject.toml": '[tool.ruff.lint]\nselect = ["W6"]\n'}
    found = prove(tmp_path, base, change, "ruff check .", "make test")
    assert found.changed_expectations == ["ruff check . now fails with the base's tests and settings"]


def test_a_projects_first_tests(tmp_path):
    assert (
        verdict(prove(tmp_path, {"app.py": APP}, FIX | {"Makefile": PYTHON["Makefile"]}, "make test"))
        == "proven"
    )


def test_the_bases_tests_need_not_cover_the_new_code(tmp_path):
    threshold = (
        "grep -q half tests/test_old.py || ! grep -q ' / ' app.py || ! echo 'Coverage failure: total of 90'"
    )
    change = {"app.py": FIXED, "tests/test_old.py": OLD + HALF}
    assert verdict(prove(tmp_path, PYTHON, change, f"make test && ({threshold})")) == "proven"


def test_a_project_below_the_top(tmp_path):
    def below(files):
        return {f"services/shop/{path}": text for path, text in files.items()}

    command = "cd services/shop && make test"
    assert verdict(prove(tmp_path / "fix", below(PYTHON), below(FIX), command)) == "proven"
    fake = below(new_test("import app", "def test_a(): assert hasattr(app, 'shiny')"))
    assert verdict(prove(tmp_path / "fake", below(PYTHON), fake, command)) == "unproven"


def test_a_doctest_that_follows_a_change(tmp_path):
    documented = 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n'
    change = FIX | {"doc.py": documented.replace("1", "2")}
    found = prove(tmp_path, PYTHON | {"doc.py": documented}, change, "python -m pytest --doctest-modules")
    assert found.changed_expectations == ["doc.py::doc.one no longer has all of its examples"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"app.sh": "echo 2", "tests/b.sh": '[ "$(sh app.sh)" = 2 ]'}, "proven"),
        ({"app.sh": "echo 2"}, "unproven"),
        ({"app.sh": "true", "run_tests.sh": "true"}, "changed"),
        ({"app.sh": "true", "tests/a.sh": "true"}, "changed"),
        ({"tests/a.sh": None, "tests/b.sh": "true"}, "changed"),
    ],
)
def test_with_only_an_exit_code(tmp_path, change, expected):
    runner = "for t in tests/*.sh; do sh $t || exit 1; done"
    base = {"app.sh": "echo 1", "tests/a.sh": '[ -n "$(sh app.sh)" ]', "run_tests.sh": runner}
    assert verdict(prove(tmp_path, base, change, "sh run_tests.sh")) == expected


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


NODE = {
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
    "fix": (JS_FIX, "proven"),
    "new function": (js_new('it("a", () => assert.equal(app.shiny(), 1));'), "by import"),
    "new module": ({"new.js": "module.exports = () => 1;", "test/new.test.js": JS_HEAD + 'const one = require("../new");\nit("a", () => assert.equal(one(), 1));'}, "by import"),
    "titles made in a loop": (js_new('for (const n of [1, 2]) it(n + " times", () => assert.equal(app.shiny(n), 1));'), "by import"),
    "retitled": ({"test/old.test.js": JS_OLD.replace("adds", "sums")}, "not needed"),
}  # fmt: skip


@pytest.mark.parametrize("name", NODE)
def test_node(tmp_path, need, name):
    need(shutil.which("npm"), "Node")
    change, expected = NODE[name]
    found = prove(
        tmp_path, {"app.js": JS, "test/old.test.js": JS_OLD} | package("node --test"), change, "npm test"
    )
    assert verdict(found) == expected, found


def test_a_snapshot_that_follows_a_change(tmp_path, need):
    need((RUNNERS / "node_modules").exists(), "Jest in $TEST_RUNNERS")
    snapshot = "// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`adds 1`] = `3`;\n"
    test = 'it("adds", () => expect(require("./app").add(1, 2)).toMatchSnapshot());'
    base = {"app.js": JS, "package.json": "{}", "a.test.js": test, "__snapshots__/a.test.js.snap": snapshot}
    change = {"app.js": JS_BREAK["app.js"], "__snapshots__/a.test.js.snap": snapshot.replace("`3`", "`-1`")}
    assert prove(tmp_path, base, change, "jest").changed_expectations == ["a.test.js::adds now fails"]


RUST = """
pub fn half(n: f32) -> f32 { (n / 2.0).floor() }

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn even() { assert_eq!(half(2.0), 1.0); }
    // more
}
"""
RUST_MODULE = "pub fn one() -> u8 { 1 }\n#[cfg(test)]\nmod tests { #[test] fn is_one() { assert_eq!(super::one(), 1); } }"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"src/lib.rs": RUST.replace(".floor()", "").replace("// more", "#[test] fn odd() { assert_eq!(half(1.0), 0.5); }")}, "proven"),
        ({"src/lib.rs": "pub mod new;" + RUST, "src/new.rs": RUST_MODULE}, "by import"),
        ({"src/lib.rs": RUST.replace("// more", "#[test] fn zero() { assert_eq!(half(0.0), 0.0); }")}, "not needed"),
        ({"src/lib.rs": RUST.replace("/ 2.0", "/ 1.0").replace("), 1.0", "), 2.0")}, "changed"),
        ({"src/lib.rs": RUST.replace("assert_eq!(half(2.0), 1.0);", "half(2.0);")}, "changed"),
    ],
)  # fmt: skip
def test_rust(tmp_path, need, change, expected):
    need(shutil.which("cargo"), "Cargo")
    base = {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"', "src/lib.rs": RUST}
    found = prove(tmp_path, base, change, "cargo test --offline --lib")
    assert verdict(found) == expected, found


GO = "package m\nfunc Half(n int) int { return n / 3 }\n"
GO_TEST = 'package m\nimport "testing"\nfunc Test%s(t *testing.T) {\n\t%s\n}\n'


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"m.go": GO.replace("3", "2"), "b_test.go": GO_TEST % ("B", "if Half(2) != 1 { t.Fail() }")}, "proven"),
        ({"m.go": GO + "func One() int { return 1 }", "b_test.go": GO_TEST % ("B", "if One() != 1 { t.Fail() }")}, "by import"),
        ({"m.go": GO + "func One() int { return 1 }", "b_test.go": GO_TEST % ("B", "One()")}, "unproven"),
        ({"a_test.go": GO_TEST % ("A", "Half(0)")}, "changed"),
    ],
)  # fmt: skip
def test_go(tmp_path, need, change, expected):
    need(shutil.which("go", path=environment()["PATH"]), "Go")
    base = {
        "go.mod": "module m\ngo 1.19",
        "m.go": GO,
        "a_test.go": GO_TEST % ("A", "if Half(0) != 0 { t.Fail() }"),
    }
    found = prove(tmp_path, base, change, "go test ./...")
    assert verdict(found) == expected, found
