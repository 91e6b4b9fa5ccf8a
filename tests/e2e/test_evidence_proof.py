"""Faked and honest changes, judged by running real checks on the four trees of the proof."""

import shutil

import pytest

from tests.evidence_rig import RUNNERS, check, environment, write
from tests.proof_cases import (
    APP,
    FIX,
    FIXED,
    HALF,
    JS,
    JS_BREAK,
    NODE,
    NODE_FAKES,
    NODE_HONEST,
    OLD,
    PYTHON,
    PYTHON_FAKES,
    PYTHON_HONEST,
    UNFIXED,
    new_test,
    old_test,
)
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


@pytest.mark.parametrize("name", NODE_FAKES | NODE_HONEST)
def test_node(tmp_path, need, name):
    need(shutil.which("npm"), "Node")
    change, expected = (NODE_FAKES | NODE_HONEST)[name]
    found = prove(tmp_path, NODE, change, "npm test")
    assert verdict(found) == expected, found


def test_a_snapshot_that_follows_a_change(tmp_path, need):
    need((RUNNERS / "node_modules").exists(), "Jest in $TEST_RUNNERS")
    snapshot = "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`adds 1`] = `3`;\n"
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
