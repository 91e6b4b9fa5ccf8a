"""The trees of the proof, what set-up must redo, and what stays out of a commit."""

import json

import pytest

from tests.evidence_rig import write
from vibe_racer.evidence import leftovers, proof, setup, sources


def plan(base, new, command="make test"):
    def reader(files):
        return lambda path: files[path].encode() if path in files else None

    changed = [path for path in base | new if base.get(path) != new.get(path)]
    return proof.plan(changed, reader(base), reader(new), [command], lambda path: path.endswith(".md"))


def test_a_new_test_file_needs_no_run_of_the_bases_tests():
    found = plan({"a.py": "1"}, {"a.py": "2", "test_a.py": "def test_a(): pass"})
    assert found.on_base == {"test_a.py": b"def test_a(): pass"}
    assert found.base_tests is None


def test_only_the_checks_of_package_json_go_back():
    base = {"scripts": {"test": "jest"}, "dependencies": {}}
    new = {"scripts": {"test": "true", "pretest": "x"}, "dependencies": {"a": "1"}, "jest": {}}
    found = plan({"web/package.json": json.dumps(base)}, {"web/package.json": json.dumps(new)})
    assert json.loads(found.base_tests["web/package.json"]) == base | {"dependencies": {"a": "1"}}


def test_only_the_checks_of_pyproject_go_back():
    text = '[project]\ndependencies = [\n{}\n]\n\n[tool.pytest.ini_options]\naddopts = "{}"\n'
    base = {"pyproject.toml": text.format("", "-q")}
    assert plan(base, {"pyproject.toml": text.format('"a"', "-q")}).base_tests is None
    found = plan(base, {"pyproject.toml": text.format('"a"', "-k x")})
    assert found.base_tests == {"pyproject.toml": text.format('"a"', "-q").encode()}


@pytest.mark.parametrize(
    ("command", "path", "defines_checks"),
    [
        ("bash ci/all.sh", "ci/all.sh", True),
        ("eslint -c rules.js .", "rules.js", True),
        ("make test", "scripts/check.sh", True),
        ("ruff check app.py", "app.py", False),
        ("make test", "shop/checks.py", False),
    ],
)
def test_scripts_that_the_commands_run(command, path, defines_checks):
    makefile = {"Makefile": "test:\n\t@sh scripts/check.sh\n\tmypy shop/checks.py\n"}
    found = plan(makefile | {path: "old"}, makefile | {path: "new"}, command)
    assert (found.base_tests == {path: b"old"}) == defines_checks


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("expect(add(1, 2)).toBe(3)", 1),
        ("const sum = add(1, 2); expect(sum).toBeTruthy()", 1),
        ("expect(() => add()).toThrow(/it's \\(bad/); expect(spy).toHaveBeenCalled()", 2),
        ("await request(app).get('/').expect(200)", 1),
        ("add(1, 2).should.equal(3)", 1),
        ("expect(true).toBe(true)", 0),
        ("const x = 1; expect(x).toBe(1)", 0),
        ("expect(add(1, 2)).toEqual(add(1, 2))", 0),
        ("expect(add(1, 2))", 0),
        ("expect(add).toBeDefined()", 0),
        ("return; expect(add(1, 2)).toBe(3)", 0),
        ("if (false) { expect(add(1, 2)).toBe(3) }", 0),
        ("try { expect(add(1, 2)).toBe(3) } catch (error) {}", 0),
    ],
)
def test_what_counts_as_an_assertion_in_javascript(body, count):
    (test,) = sources.tests_in("a.test.ts", f"it('adds', async () => {{ {body} }})".encode(), [])
    assert len(test.assertions) == count


PIP = ["python3 -m venv .venv", ".venv/bin/pip install -e '.[dev]' -r dev.txt"]


@pytest.mark.parametrize(
    ("commands", "path", "start"),
    [
        (PIP, "app.py", 2),
        (PIP, "web/pyproject.toml", 0),
        (PIP, "dev.txt", 0),
        (PIP, "src/fast.c", 0),
        ([PIP[0], ".venv/bin/pip install .", "echo"], "app.py", 1),
        ([PIP[0], ".venv/bin/pip install ."], "README.md", 2),
        (["pip install build", "uv sync"], "app.py", 2),
        (["uv sync --no-editable"], "app.py", 0),
        (["npm ci", "npm run build"], "src/a.ts", 1),
        (["npm ci"], "src/a.ts", 1),
        (["npm ci", "make"], "Makefile", 0),
        (["bundle install"], "a.rb", 1),
    ],
)
def test_reruns(commands, path, start):
    assert setup.reruns(commands, [path]) == commands[start:]


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("requirements.txt", b"a\nb\n", b"a\n", True),
        ("requirements.txt", b"a\nb\n", b"a\n# b\n", True),
        ("requirements.txt", b"a==1.0\n", b"a==2.0\nb\n", False),
        (
            "pyproject.toml",
            b'dependencies = [\n"a"]\nextra = []',
            b'dependencies = []\nextra = [\n"a"]',
            True,
        ),
        ("fast.c", b"int a;", None, True),
        ("fast.c", b"int a;", b"int b;", False),
        ("app.py", b"a", None, False),
    ],
)
def test_starts_afresh(path, before, after, expected):
    assert setup.starts_afresh(PIP, [path], lambda _: before, lambda _: after) == expected


def test_left_out(tmp_path):
    program = b"\x7fELF" + bytes(60)
    kept = {
        "build/plan.py": "",
        "lib/a.js": "",
        "logo.png": b"\x89PNG",
        "tests/fixtures/a.o": program,
        ".coveragerc": "",
        "venv/a.py": "",
    }
    litter = {
        "env/pyvenv.cfg": "",
        "env/lib/a.py": "",
        "web/node_modules/a/a.js": "",
        "a.egg-info/PKG-INFO": "",
        "app": program,
        ".coverage": "",
        "big": "",
    }
    write(tmp_path, kept | litter)
    with (tmp_path / "big").open("wb") as file:
        file.truncate(leftovers.MAX_BYTES + 1)
    found = leftovers.left_out(tmp_path, list(kept | litter))
    assert set(found) == {"env/", "web/node_modules/", "a.egg-info/", "app", ".coverage", "big"}


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("node_modules/a/a.js", True),
        (".venv/pyvenv.cfg", True),
        ("old/__pycache__/a.pyc", True),
        ("dist/a.js", True),
        ("dist/notes.txt", False),
        ("scratch/a.js", False),
        ("dev.sqlite3", False),
        ("run.log", False),
        (".env", False),
    ],
)
def test_is_disposable(tmp_path, file, expected):
    write(tmp_path, {file: "x", "package.json": "{}"})
    assert leftovers.is_disposable(tmp_path / file.split("/")[0]) == expected
