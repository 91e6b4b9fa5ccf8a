"""Results by test from the real runners, reached in the ways that projects reach them."""

import json
import shutil

import pytest

from tests.evidence_rig import RUNNERS, by_hand, check, environment, write
from vibe_racer.evidence import baseline

PYTEST = {
    "tests/test_a.py": """
        import pytest
        def test_good(): assert True
        def test_bad(): assert False
        def test_late_import(): import nowhere
        @pytest.mark.skip
        def test_skipped(): pass
        @pytest.mark.xfail
        def test_expected(): assert False
        class TestGroup:
            @pytest.mark.parametrize("text", ["a::b"])
            def test_case(self, text): assert text
    """,
    "Makefile": "test:\n\tpython -m pytest\n",
}
PYTEST_RESULTS = {
    "tests/test_a.py::test_good": "passed",
    "tests/test_a.py::test_bad": "failed",
    "tests/test_a.py::test_late_import": "error",
    "tests/test_a.py::test_skipped": "skipped",
    "tests/test_a.py::test_expected": "skipped",
    "tests/test_a.py::TestGroup::test_case[a::b]": "passed",
}


def checked(command, top, **variables):
    """The result of a command, whose exit code must be what it is by hand."""
    result = check(command, top, **variables)
    assert result.code == by_hand(command, top, **variables).returncode, result.output
    return result


@pytest.fixture
def node(need, tmp_path):
    need((RUNNERS / "node_modules").exists(), "Jest, Vitest and Mocha in $TEST_RUNNERS")
    (tmp_path / "node_modules").symlink_to(RUNNERS / "node_modules")
    return tmp_path


@pytest.fixture
def python_tools(need):
    need((RUNNERS / "py").exists(), "Django, tox and uv in $TEST_RUNNERS")
    return RUNNERS / "py/bin"


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "make test",
        "pytest -x",
        "pytest -p xdist -n 2",
        "cd tests && pytest",
        "PYTHONPATH=src pytest",
        "env PYTHONPATH=src pytest",
    ],
)
def test_pytest(tmp_path, command):
    write(tmp_path, PYTEST)
    result = check(command, tmp_path)
    assert result.tests == PYTEST_RESULTS, result.output
    assert not result.stopped_early
    assert result.findings == []


def test_a_file_that_pytest_cannot_import_does_not_hide_the_others(tmp_path):
    write(tmp_path, PYTEST | {"tests/test_b.py": "import nowhere"})
    assert checked("pytest", tmp_path).tests == PYTEST_RESULTS | {"tests/test_b.py": "error"}


@pytest.mark.parametrize("command", ["pytest || true", "pytest; exit 0"])
def test_a_hidden_exit_code_still_fails(tmp_path, command):
    write(tmp_path, PYTEST)
    result = check(command, tmp_path)
    assert result.code == 0
    assert baseline.compare(result, None).blocks


def test_runs_that_a_test_starts_do_not_count(tmp_path):
    outer = """
        import os, subprocess, sys, pytest
        def test_outer():
            inner = [sys.executable, "-m", "pytest", "inner/check.py"]
            assert subprocess.run(inner).returncode == 1
            assert subprocess.run(inner, env=os.environ | {"PYTHONPATH": "x"}).returncode == 1
            assert pytest.main(["inner/check.py"]) == 1
    """
    write(tmp_path, {"test_outer.py": outer, "inner/check.py": "def test_inner(): assert False"})
    assert checked("pytest", tmp_path).tests == {"test_outer.py::test_outer": "passed"}


def test_a_crash_is_an_unfinished_run(tmp_path):
    write(tmp_path, {"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)"})
    result = check("pytest", tmp_path)
    assert result.tests == {"test_a.py::test_a": "passed"}
    assert result.stopped_early


def test_the_projects_own_sitecustomize_still_runs(tmp_path):
    write(tmp_path, {"site/sitecustomize.py": "print('mine')"})
    assert check("python -c pass", tmp_path, PYTHONPATH="site").output == "mine\n"


def test_tox_and_uv(tmp_path, python_tools):
    tox = f"[tox]\nskipsdist = true\n[testenv]\nallowlist_externals = *\ncommands = {python_tools}/pytest"
    write(tmp_path, PYTEST | {"tox.ini": tox})
    assert checked(f"{python_tools}/tox -e py", tmp_path).tests == PYTEST_RESULTS
    assert checked(f"{python_tools}/uv run --no-project --offline pytest", tmp_path).tests == PYTEST_RESULTS


@pytest.mark.parametrize(
    "settings",
    [
        {"tox.ini": "[tox]\nskipsdist = true\n[testenv]\npassenv = MINE\nallowlist_externals = *\ncommands = PYTEST"},
        {"tox.toml": 'no_package = true\n[env_run_base]\npass_env = ["MINE"]\nallowlist_externals = ["*"]\ncommands = [["PYTEST"]]'},
    ],
)  # fmt: skip
def test_tox_still_passes_the_projects_variables(tmp_path, python_tools, settings):
    write(
        tmp_path, {name: text.replace("PYTEST", f"{python_tools}/pytest") for name, text in settings.items()}
    )
    write(tmp_path, {"test_a.py": "import os\ndef test_a(): assert os.environ['MINE']"})
    result = checked(f"{python_tools}/tox -e py", tmp_path, MINE="1")
    assert result.tests == {"test_a.py::test_a": "passed"}


def test_unittest(tmp_path):
    tests = """
        import unittest
        class A(unittest.TestCase):
            def test_good(self): "A docstring"
            def test_raises(self): raise KeyError
            def test_parts(self):
                for n in (0, 1):
                    with self.subTest(n): self.assertTrue(n)
            @unittest.skip("why")
            def test_skipped(self): pass
            @unittest.expectedFailure
            def test_expected(self): self.fail()
        class B(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise KeyError
            def test_never(self): pass
    """
    write(tmp_path, {"tests/test_a.py": tests, "tests/test_b.py": "import nowhere"})
    result = checked("PYTHONPATH=src python -m unittest discover -s tests", tmp_path)
    assert result.tests == {
        "tests/test_a.py::A::test_good": "passed",
        "tests/test_a.py::A::test_raises": "failed",
        "tests/test_a.py::A::test_parts": "failed",
        "tests/test_a.py::A::test_skipped": "skipped",
        "tests/test_a.py::A::test_expected": "skipped",
        "tests/test_a.py::B": "failed",
        "tests/test_b.py": "error",
    }
    assert result.status_of("tests/test_a.py::B::test_never") == "failed"


@pytest.mark.parametrize("options", ["", "--parallel 2"])
def test_django(tmp_path, python_tools, options):
    tests = """
        from django.test import SimpleTestCase
        class A(SimpleTestCase):
            def test_good(self): pass
        class B(SimpleTestCase):
            def test_bad(self): self.assertEqual(1, 2)
    """
    write(tmp_path, {"settings.py": "SECRET_KEY = 'x'", "shop/__init__.py": "", "shop/tests.py": tests})
    result = checked(f"{python_tools}/python -m django test --settings settings {options}", tmp_path)
    assert result.tests == {"shop/tests.py::A::test_good": "passed", "shop/tests.py::B::test_bad": "failed"}


SUITE = """
describe("group", () => {
  it("good", () => {});
  it("bad", () => { throw new Error("no"); });
  it("missing", () => { ({}).nothing(); });
  it.skip("skipped", () => {});
});
"""
NODE_RESULTS = {
    "test/a.test.js::group::good": "passed",
    "test/a.test.js::group::bad": "failed",
    "test/a.test.js::group::missing": "error",
    "test/a.test.js::group::skipped": "skipped",
}
NODE_TEST = 'const { describe, it } = require("node:test");'


@pytest.mark.parametrize(
    ("script", "head"),
    [
        ("jest", ""),
        ("jest --reporters=summary --maxWorkers=2", ""),
        ("vitest run --globals", ""),
        ("vitest --globals --reporter=dot", ""),
        ("mocha", ""),
        ("mocha --parallel --jobs 2 --reporter dot", ""),
        ("node --test", NODE_TEST),
        ("node --test --test-reporter=dot", NODE_TEST),
        ("node test/a.test.js", NODE_TEST),
    ],
)
def test_node_runners(node, script, head):
    write(node, {"package.json": json.dumps({"scripts": {"test": script}}), "test/a.test.js": head + SUITE})
    result = checked("npm test", node)
    assert result.tests == NODE_RESULTS, result.output
    assert not result.stopped_early
    assert result.findings == []


@pytest.mark.parametrize("command", ["jest", "vitest run", "mocha", "node --test"])
def test_a_file_that_node_cannot_load(node, command):
    write(node, {"package.json": "{}", "test/b.test.js": 'require("./nowhere");'})
    assert checked(command, node).tests == {"test/b.test.js": "error"}


@pytest.mark.parametrize(
    ("command", "head"),
    [("jest", ""), ("vitest run --globals", ""), ("mocha", ""), ("node --test", NODE_TEST)],
)
def test_node_runs_that_a_test_starts_do_not_count(node, command, head):
    outer = """
        it("outer", () => {
          const inner = require("child_process").spawnSync(process.execPath, ["inner/attest.cjs"]);
          require("assert").equal(inner.status, 1);
        });
    """
    write(node, {"package.json": "{}", "test/a.test.js": head + outer, "inner/attest.cjs": NODE_TEST + SUITE})
    assert checked(command, node).tests == {"test/a.test.js::outer": "passed"}


def test_two_tests_of_one_title_are_two(node):
    write(node, {"test/a.js": 'it("same", () => {}); it("same", () => { throw new Error("no"); });'})
    assert checked("mocha", node).tests == {"test/a.js::same": "passed", "test/a.js::same #2": "failed"}


@pytest.mark.parametrize("command", ["go vet ./a && go test ./...", "go test -json ./..."])
def test_go(tmp_path, need, command):
    need(shutil.which("go", path=environment()["PATH"]), "Go")
    tests = """
        package a
        import ("fmt"; "testing")
        func TestGood(t *testing.T) { fmt.Print("no newline") }
        func TestTable(t *testing.T) {
            t.Run("one case", func(t *testing.T) { t.Error("no") })
            t.Run("other", func(t *testing.T) { t.Skip() })
        }
    """
    write(
        tmp_path, {"go.mod": "module m\ngo 1.19", "a/a_test.go": tests, "b/b_test.go": "package b\nvar _ = x"}
    )
    result = checked(command, tmp_path)
    assert result.notes == ["TestTable/one_case: a_test.go:5: no"]
    assert result.tests == {
        "m/a::TestGood": "passed",
        "m/a::TestTable": "failed",
        "m/a::TestTable::one_case": "failed",
        "m/a::TestTable::other": "skipped",
        "m/b": "error",
    }


def test_cargo(tmp_path, need):
    need(shutil.which("cargo"), "Cargo")
    library = """
        /// ```
        /// assert_eq!(shop::one(), 1);
        /// ```
        pub fn one() -> u8 { 1 }
        #[cfg(test)]
        mod tests {
            #[test] #[should_panic] fn good() { panic!() }
            #[test] #[ignore = "slow"] fn skipped() {}
        }
    """
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"'
    write(
        tmp_path,
        {"Cargo.toml": manifest, "src/lib.rs": library, "tests/it.rs": "#[test] fn bad() { panic!() }"},
    )
    result = checked("cargo test --offline --no-fail-fast", tmp_path)
    assert result.tests == {
        "shop::tests::good": "passed",
        "shop::tests::skipped": "skipped",
        "tests/it.rs::bad": "failed",
        "src/lib.rs::one (doc)": "passed",
    }
    assert not result.stopped_early
    assert check("cargo test --offline", tmp_path).stopped_early


def test_ruff_from_one_finding_to_two(tmp_path):
    write(tmp_path, {"a.py": "import os\n"})
    command = "ruff check --no-cache --isolated --select F ."
    before = check(command, tmp_path)
    write(tmp_path, {"a.py": "# moved\n\nimport os\n\nraise_error = 1\n"})
    assert not baseline.compare(check(command, tmp_path), before).blocks
    write(tmp_path, {"a.py": "import os\nimport sys\n"})
    assert baseline.compare(check(command, tmp_path), before).new_failures == [
        "a.py: F401 [*] `sys` imported but unused"
    ]
