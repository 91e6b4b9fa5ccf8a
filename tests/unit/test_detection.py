"""What `init` reads from a project's files."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vibe_racer import yaml_files
from vibe_racer.operations import settings_file
from vibe_racer.settings import Settings
from vibe_racer.toolchains import detect, registries
from vibe_racer.toolchains.detection import python_install, scripts
from vibe_racer.toolchains.detection.project_files import ProjectFiles

PROJECT = '[project]\nname = "a"\n'
A_TEST = {"tests/test_a.py": "def test_a(): pass"}


def ci(*lines, name="ci", on="push", **job):
    workflow = {"on": on, "jobs": {"one": {"steps": [{"run": line} for line in lines], **job}}}
    return {f".github/workflows/{name}.yml": json.dumps(workflow)}


def package(more=None, **defined):
    return {"package.json": json.dumps({"scripts": defined} | (more or {}))}


@pytest.fixture
def found_in(tmp_path):
    def find(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return detect.detect(tmp_path, tmp_path)

    return find


# fmt: off
CHECKS = {
    "mypy with its own files": ({"pyproject.toml": PROJECT + '[dependency-groups]\nt = ["mypy"]\n[tool.mypy]\nfiles = ["src"]'}, ["mypy"]),
    "overrides and a comment": ({"pyproject.toml": PROJECT + '# ruff, mypy\n[[tool.mypy.overrides]]\nmodule = "x"', **A_TEST}, ["python -m pytest"]),
    "CI before configuration": ({"pyproject.toml": PROJECT, **ci("ruff check src\ncoverage run -m pytest --cov a tests/unit")}, ["ruff check src", "python -m pytest tests/unit"]),
    "a release workflow": ({"pyproject.toml": PROJECT, **A_TEST, **ci("pytest slow", name="release")}, ["python -m pytest"]),
    "tox.ini": ({"setup.py": "", "tox.ini": "[testenv]\ncommands =\n  pytest {posargs:unit}\n  old: nose"}, ["python -m pytest unit"]),
    "tox with names in braces": ({"setup.py": "", "tox.ini": "[tox]\nenvlist = py{39, 315}, py{39,315}{,-x}-mypy\n[testenv]\ncommands = pytest\n[testenv:py{39,315}{,-x}-mypy]\ncommands = mypy a"}, ["mypy a", "python -m pytest"]),
    "tox in TOML": ({"pyproject.toml": PROJECT + '[tool.tox.env_run_base]\ncommands = [["pytest", "--basetemp={x}"]]\n[tool.tox.env.typing]\ncommands = [["mypy"]]', **ci("uv run tox run -e ${{ x }}", "uv run tox run -e typing")}, ["mypy", "python -m pytest"]),
    "nox": ({"setup.py": "", "noxfile.py": "def tests(s):\n s.run('pytest', 'unit', *s.posargs)"}, ["python -m pytest unit"]),
    "hatch": ({"pyproject.toml": PROJECT + '[tool.hatch.envs.default.scripts]\ntest = "pytest unit"'}, ["python -m pytest unit"]),
    "pdm": ({"pyproject.toml": PROJECT + '[tool.pdm.scripts]\ntest = {cmd = "pytest unit"}'}, ["python -m pytest unit"]),
    "poe by matrix": ({"pyproject.toml": PROJECT + '[tool.poe.tasks]\nt = "pytest"\nf = "ruff format ."\nl = "ruff check"', **ci("uv run poe ${{ matrix.task }}", strategy={"matrix": {"task": ["t", "f", "l"]}})}, ["ruff check", "python -m pytest"]),
    "flake8 and the virtualenv": ({"setup.py": "", ".flake8": "[flake8]\nextend-exclude = old", **ci("flake8 .", "pytest")}, ["flake8 . --extend-exclude=old,.venv", "python -m pytest"]),
    "django": ({"manage.py": "", "requirements.txt": "django"}, ["python manage.py test"]),
    "a lint that writes": (package(lint="npm run fix", fix="prettier --write .", test="x"), ["npm run test"]),
    "a lint that CI does not run": (package(lint="standard", test="x") | ci("npm test"), ["npm run test"]),
    "a lint that the tests run": (package(lint="eslint", test="npm run lint && x"), ["npm run test"]),
    "tests that watch": (package(test="jest --watch"), ["npx --no-install jest"]),
    "tests that watch outside CI": (package(test="vitest --coverage"), ["CI=true npm run test"]),
    "tests that CI runs through another script": (package(test="x", all="run-s test:once", **{"test:once": "vitest run"}) | ci("npm run all"), ["npm run test:once"]),
    "workspaces": (package({"workspaces": ["a"]}), ["npm run test --workspaces --if-present"]),
    "go": ({"go.mod": ""}, ["go vet ./...", "go test ./..."]),
    "rust": ({"Cargo.toml": "", **ci("cargo fmt", "cargo clippy", "cargo test --all-features")}, ["cargo clippy", "cargo test --all-features"]),
    "ruby": ({"Gemfile": "", "spec/a_spec.rb": ""}, ["bundle exec rspec"]),
    "maven": ({"pom.xml": "", "mvnw": ""}, ["./mvnw -B --offline test"]),
    "gradle": ({"build.gradle.kts": ""}, ["gradle --no-daemon test"]),
    "dotnet": ({"a.sln": ""}, ["dotnet test --no-restore"]),
    "php": ({"composer.json": "{}", "phpunit.xml.dist": ""}, ["vendor/bin/phpunit --log-junit build/junit.xml"]),
    "deno": ({"deno.json": "{}", **ci("deno task test")}, ["deno task test"]),
    "make": ({"Makefile": "lint:\n\tclang-format -i a.c\ntest: a\n\t./a"}, ["make test"]),
    "just": ({"justfile": "test *args:\n  ./a {{args}}"}, ["just test"]),
    "malformed files": ({"package.json": "[", "pyproject.toml": "[", "tox.ini": "x", ".github/workflows/a.yml": "{"}, []),
}
SETUPS = {
    "a group": ({"pyproject.toml": PROJECT + '[dependency-groups]\ntests = ["pytest"]', **A_TEST}, ".venv/bin/pip install -q -e . --group tests"),
    "an extra of one tox factor": ({"pyproject.toml": PROJECT + '[project.optional-dependencies]\nfast = ["b"]', "tox.ini": "[testenv]\nextras = x: fast\ncommands = pytest"}, ".venv/bin/pip install -q -e '.[fast]' pytest"),
    "an extra that tests import": ({"pyproject.toml": PROJECT + '[project.optional-dependencies]\nfast = ["b"]', "tests/test_a.py": "pytest.importorskip('b')"}, ".venv/bin/pip install -q -e '.[fast]' pytest"),
    "django's manifest of static files": ({"manage.py": "", "requirements.txt": "django", "site/settings.py": "STORAGE = 'a.ManifestStaticFilesStorage'"}, "collectstatic --noinput"),
    "uv": ({"pyproject.toml": PROJECT + '[dependency-groups]\nqa = ["pytest"]', "uv.lock": ""}, "uv sync --frozen --group qa"),
    "poetry": ({"pyproject.toml": '[tool.poetry.group.test.dependencies]\npytest = "*"', "poetry.lock": ""}, "poetry install --with test"),
    "of two locks, CI's": ({"pyproject.toml": PROJECT, "uv.lock": "", "poetry.lock": "", **ci("poetry install")}, "poetry install"),
    "pnpm": (package(test="x") | {"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile"),
    "of two locks for Node, CI's": (package(test="x") | {"yarn.lock": "", "package-lock.json": ""} | ci("npm ci"), "npm ci"),
    "modern yarn": (package(test="x") | {"yarn.lock": "", ".yarnrc.yml": ""}, "yarn install --immutable"),
}
# fmt: on


@pytest.mark.parametrize("case", CHECKS)
def test_the_checks_are_what_the_project_runs(found_in, case):
    files, expected = CHECKS[case]
    assert [check.ways[0] for check in found_in(files).checks] == expected


@pytest.mark.parametrize("case", SETUPS)
def test_set_up_installs_what_the_tests_need(found_in, monkeypatch, case):
    monkeypatch.setattr(python_install.shutil, "which", lambda name: name in ("uv", "poetry"))
    files, expected = SETUPS[case]
    assert found_in(files).setup[-1].endswith(expected)


def test_a_workflow_that_builds_pull_requests_is_read_though_it_releases_too(found_in):
    found = found_in({"setup.py": ""} | ci("mypy a", "pytest", name="build-release", on="pull_request"))
    assert [check.ways[0] for check in found.checks] == ["mypy a", "python -m pytest"]


def test_checks_that_only_ci_runs_are_named(found_in):
    actions = ["actions/checkout@v4", "a/golangci-lint-action@v9", "a/test-reporter@v1"]
    lines = [
        "pip install pytest",
        "test -f a",
        "tox -e py",
        "tox -e types",
        "go test ./...",
        "shellcheck a.sh",
    ]
    steps = [{"uses": name} for name in actions] + [{"run": line} for line in lines]
    tox = "[testenv]\ncommands = pytest\n[testenv:types]\ncommands = pyright"
    found = found_in({"go.mod": "", "tox.ini": tox} | ci(steps=steps))
    assert found.only_in_ci == ["pyright", "shellcheck a.sh", "a/golangci-lint-action"]


def test_a_registry_is_listed_though_its_manager_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("GOPROXY", "https://modules.example,direct")
    assert "modules.example" in registries.hosts(tmp_path, ProjectFiles(tmp_path, tmp_path), ["go"])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("ab =&|;<>()'\"\\\n#$2", max_size=30))
def test_any_script_splits_into_commands_that_have_a_program(script):
    assert all(map(scripts.without_variables, scripts.commands_in(script)))


@pytest.mark.parametrize("command", ["npm ci", "a #b", "a: b", "! grep x", "no", "./x '[a]'", "X=1 y"])
def test_the_written_settings_read_back(command):
    choices = settings_file.Choices(
        "1.10", None, "README.rst", [], [], [], [command], {"a\nb: c": "why\nnot"}
    )
    read = yaml_files.parse(Settings, settings_file.render(choices), "f")
    assert read.commands.checks == [command]
    assert read.base_branch == "1.10"
    assert read.context[0] == "README.rst"


def test_pythons_remarks_on_a_noxfile_are_not_printed(found_in, recwarn):
    found = found_in({"setup.py": "", "noxfile.py": "X = '\\d'\ndef tests(s):\n s.run('pytest', 'unit')"})
    assert [check.ways[0] for check in found.checks] == ["python -m pytest unit"]
    assert not recwarn.list
