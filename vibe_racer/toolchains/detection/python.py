"""Python projects. Their tools are run straight from `.venv`, as their CI or task runner runs them."""

import re
import shlex
from dataclasses import replace
from itertools import pairwise

from vibe_racer.toolchains.detection import python_install, scripts
from vibe_racer.toolchains.detection.found import Toolchain
from vibe_racer.toolchains.detection.project_files import ProjectFiles, strings, table
from vibe_racer.toolchains.detection.python_install import Declared
from vibe_racer.toolchains.detection.python_needs import Needs, name_of
from vibe_racer.toolchains.detection.python_tasks import Call, Tasks
from vibe_racer.toolchains.detection.scripts import Words

MARKERS = ("pyproject.toml", "setup.py", "manage.py")
_OTHER_SIGNS = ("setup.cfg", "pytest.ini", "tox.ini", "requirements*.txt")
_TEST_FILES = ("test*.py", "test*/test*.py", "test*/*_test.py", "test*/*/test_*.py", "[!.]*/test*/test_*.py")
_LINTERS = ("ruff", "mypy", "flake8", "black", "isort")
# Coverage, reports, colours and workers serve CI, and need plug-ins that the tests do not.
_FOR_CI_ALONE = re.compile(
    r"--(?:cov|no-cov|junit|html|color|durations|basetemp|output-format|bench).*|-v+|-n.*"
)
_WITH_A_VALUE = re.compile(
    r"--(?:cov(?:-report|-config|-fail-under)?|junit-?xml|color|durations|basetemp|output-format)|-n"
)
_NOT_FOR_CHECKS = re.compile(
    r"pip|setuptools|wheel|build|twine|virtualenv|uv|poetry|pdm|hatch.*|[tn]ox.*|coveralls|codecov|pre-commit"
)
_IMPORT = re.compile(r"""^\s*(?:import|from)\s+(\w+)|importorskip\(\s*['"](\w+)""", re.M)
_MAX_TEST_FILES = 300


def _arguments(words: Words) -> Words:
    """Without what only CI needs. An option goes along with a value that cannot be known."""
    kept: Words = []
    for before, word in pairwise(words):
        is_dropped_value = bool(_WITH_A_VALUE.fullmatch(before)) and not word.startswith("-")
        if is_dropped_value or _FOR_CI_ALONE.fullmatch(word):
            continue
        if scripts.is_literal(word):
            kept.append(word)
        elif kept[-1:] == [before] and before in ("-k", "-m", "-c", "-p", "-W", "--python-version"):
            kept.pop()
    return kept


def _line(program: str, call: Call) -> str:
    assignments = (word.partition("=") for word in call.variables if scripts.is_literal(word))
    variables = [f"{name}={shlex.quote(value)}" for name, _, value in assignments]
    # A pattern is left for the shell to expand, as it is where the project runs it.
    arguments = [
        word if re.fullmatch(r"[\w./*-]+", word) else shlex.quote(word) for word in _arguments(call.words)
    ]
    return " ".join([*variables, program, *arguments])


def _as_tests(call: Call, files: ProjectFiles) -> str | None:
    program = call.words[0].rpartition("/")[2]
    if program in ("pytest", "py.test"):
        return _line("python -m pytest", call)
    if program == "unittest":
        return _line("python -m unittest", call)
    is_django = program in ("manage.py", "django") and call.words[1:2] == ["test"]
    if is_django and program == "django":
        return _line("python -m django", call)
    is_script = is_django or re.fullmatch(r"(?:run_?)?tests?\.py", program)
    if is_script and (files.root / call.words[0]).is_file():
        return _line(f"python {shlex.quote(call.words[0])}", call)
    return None


def _from_configuration(files: ProjectFiles, known: Declared, test_files: list[str]) -> list[Call]:
    """The last resort: each tool that the project both configures and depends on, and its kind of tests."""
    tools = table(files.toml("pyproject.toml"), "tool")
    calls = []
    if known.holding("ruff") and ("ruff" in tools or files.has("ruff.toml", ".ruff.toml")):
        calls.append(Call(["ruff", "check"]))
    if known.holding("mypy") and {"files", "packages", "modules"} & table(tools, "mypy").keys():
        calls.append(Call(["mypy"]))
    samples = [files.text(name) for name in test_files[:20]]
    uses_pytest = "pytest" in tools or known.holding("pytest") or files.has("pytest.ini", "conftest.py")
    if files.has("manage.py") and not known.holding("pytest-django"):
        calls.append(Call(["manage.py", "test"]))
    elif uses_pytest or any("unittest" not in text or "pytest" in text for text in samples):
        calls.append(Call(["pytest"]))
    elif test_files:
        folder = test_files[0].rpartition("/")[0].partition("/")[0]
        calls.append(Call(["unittest", "discover", "-s", folder or "."]))
    return calls


def _installed_by_ci(calls: list[Call]) -> Needs:
    needs = Needs()
    for call in calls:
        if (
            re.fullmatch(r"pip[\d.]*|uv", call.words[0])
            and "install" in call.words
            and "pip" in " ".join(call.words[:2])
        ):
            needs |= Needs.of_pip(call.words[call.words.index("install") + 1 :])
    return needs


def _with_tool(needs: Needs, tool: str, known: Declared) -> Needs:
    if tool in known.names(needs):
        return needs
    return needs | (known.holding(tool) or Needs(packages=[tool]))


def _needs_of_tests(files: ProjectFiles, manager: str, known: Declared, test_files: list[str]) -> Needs:
    texts = (files.text(name) for name in test_files[:_MAX_TEST_FILES])
    imported = {name_of("".join(found)) for text in texts for found in _IMPORT.findall(text)}
    needs = known.for_tests(imported)
    if "requirements.txt" in known.files and manager == "pip":
        needs |= Needs(files=["requirements.txt"])
    return needs


def _needs_static_files(files: ProjectFiles) -> bool:
    """With this storage, Django renders no page until the static files have been collected."""
    settings = files.names("*/settings.py", "*/settings/*.py") if files.has("manage.py") else []
    return any(re.search(r"^[^#\n]*ManifestStaticFilesStorage", files.text(name), re.M) for name in settings)


def _sparing_the_venv(call: Call, files: ProjectFiles) -> Call:
    """flake8 would walk into `.venv`. The option takes the place of the project's own, so it repeats that."""
    if call.words[0] != "flake8" or any(word.startswith("--extend-exclude") for word in call.words):
        return call
    own = table(files.toml("pyproject.toml"), "tool", "flake8")
    for name in (".flake8", "tox.ini", "setup.cfg"):
        own = own or table(files.ini(name), "flake8")
    listed = ",".join(strings(own.get("extend-exclude") or own.get("extend_exclude")))
    patterns = dict.fromkeys([*listed.replace(",", " ").split(), ".venv"])
    return replace(call, words=[*call.words, f"--extend-exclude={','.join(patterns)}"])


def detect(files: ProjectFiles, ci: list[Words]) -> Toolchain | None:
    test_files = files.names(*_TEST_FILES)
    if not (files.has(*MARKERS, *_OTHER_SIGNS) or test_files):
        return None
    known = python_install.declared(files)
    tasks = Tasks(files)
    in_ci = list(tasks.calls(ci))
    sources = [in_ci, list(tasks.calls(tasks.usual())), _from_configuration(files, known, test_files)]
    with_tests = [calls for calls in sources if any(_as_tests(call, files) for call in calls)]
    if not (with_tests or files.has(*MARKERS)):
        return None
    manager = python_install.manager_of(files, ci)
    found = Toolchain(managers=["uv", "pip"] if manager == "uv" else ["pip"])
    needs = _needs_of_tests(files, manager, known, test_files)
    tests = [next(call for call in calls if _as_tests(call, files)) for calls in with_tests]
    if tests:
        needs |= tests[0].needs
        if with_tests[0] is in_ci and tests[0].needs == Needs():
            needs |= _installed_by_ci(in_ci[: in_ci.index(tests[0])])
        if "pytest" in (_as_tests(tests[0], files) or "").split():
            needs = _with_tool(needs, "pytest", known)
    # Linters come from the same source as the tests: one that CI does not run is not held to.
    for call in _linters(next(iter(with_tests), sources[-1]), found):
        found.add("lint", _line(call.words[0], _sparing_the_venv(call, files)))
        needs = _with_tool(needs | call.needs, call.words[0], known)
    packages = [package for package in needs.packages if not _NOT_FOR_CHECKS.fullmatch(name_of(package))]
    found.setup = python_install.setup(files, manager, known, replace(needs, packages=packages))
    if found.setup and _needs_static_files(files):
        found.setup.append("python manage.py collectstatic --noinput")
    ways = [line for call in tests if (line := _as_tests(call, files))]
    # Without a virtualenv, many systems have no `python`.
    found.add("tests", *(way if found.setup else way.replace("python ", "python3 ", 1) for way in ways))
    return found


def _linters(calls: list[Call], found: Toolchain) -> list[Call]:
    """The first call of each."""
    first: dict[str, Call] = {}
    for call in calls:
        program = call.words[0]
        if program not in _LINTERS or {"--version", "--exit-zero"} & set(call.words):
            continue
        if scripts.rewrites(call.words):
            found.left_out[_line(program, call)] = scripts.REWRITES
        else:
            first.setdefault("ruff format" if call.words[:2] == ["ruff", "format"] else program, call)
    return list(first.values())
