"""The commands that give a Python project a `.venv` with all that its checks need."""

import re
import shlex
import shutil
from dataclasses import dataclass

from vibe_racer.toolchains.detection import scripts
from vibe_racer.toolchains.detection.project_files import ProjectFiles, items, strings, table
from vibe_racer.toolchains.detection.python_needs import Needs, name_of
from vibe_racer.toolchains.detection.scripts import Words

_FOR_TESTS = re.compile(r"(?:unit-?)?test(?:s|ing)?")
_FOR_DOCS = re.compile(r"docs?|documentation|bench.*|release|all|full")
_REQUIREMENT_FILES = ("*requirements*.txt", "requirements/*.txt", "test*/*requirements*.txt")
_LOCKS = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock"}
# With a virtualenv active, these two would install into it.
_OWN_VENV = "env -u VIRTUAL_ENV -u CONDA_PREFIX"


@dataclass(frozen=True)
class Declared:
    """The requirements that a project declares, by the name of their group, extra or file."""

    main: list[str]
    groups: dict[str, list[str]]
    poetry_groups: dict[str, list[str]]
    extras: dict[str, list[str]]
    files: dict[str, list[str]]

    def names(self, needs: Needs) -> set[str]:
        """The packages that these needs bring in."""
        groups = self.poetry_groups | self.groups
        lists = [self.main, needs.packages]
        lists += [groups.get(name, []) for name in needs.groups]
        lists += [self.extras.get(name, []) for name in needs.extras]
        lists += [self.files.get(name, []) for name in needs.files]
        return {name_of(requirement) for requirements in lists for requirement in requirements}

    def holding(self, package: str) -> Needs | None:
        """The smallest group, extra or file that has the package."""
        places = [Needs(groups=[name]) for name in self.groups | self.poetry_groups]
        places += [Needs(extras=[name]) for name in self.extras]
        places += [Needs(files=[name]) for name in self.files]
        having = [needs for needs in places if package in self.names(needs)]
        return min(having, key=lambda needs: len(self.names(needs)), default=None)

    def for_tests(self, imported: set[str]) -> Needs:
        """What is named for tests, and each extra with a package that the tests import."""
        extras = []
        for name, requirements in self.extras.items():
            is_imported = bool(imported & {name_of(requirement) for requirement in requirements} - {"pytest"})
            if _FOR_TESTS.fullmatch(name) or (is_imported and not _FOR_DOCS.fullmatch(name)):
                extras.append(name)
        groups = list(filter(_FOR_TESTS.fullmatch, self.groups | self.poetry_groups))
        files = [name for name in self.files if re.search(r"\btest|_test", name)]
        return Needs(groups, extras, files=files)


def _with_included(groups: dict[str, object], name: str) -> list[str]:
    reached = [name]
    for group in reached:
        included = (table(entry).get("include-group") for entry in items(groups.get(group)))
        reached += [other for other in strings(list(included)) if other not in reached]
    return [requirement for group in reached for requirement in strings(groups.get(group))]


def declared(files: ProjectFiles) -> Declared:
    project = files.toml("pyproject.toml")
    poetry = table(project, "tool", "poetry")
    groups = table(project, "dependency-groups") | table(project, "tool", "pdm", "dev-dependencies")
    if old_style := table(project, "tool", "uv").get("dev-dependencies"):
        groups["dev"] = strings(groups.get("dev")) + strings(old_style)
    poetry_groups = {
        name: list(table(group, "dependencies")) for name, group in table(poetry, "group").items()
    }
    if older_style := table(poetry, "dev-dependencies"):
        poetry_groups["dev"] = list(older_style)
    extras = table(project, "project", "optional-dependencies") | table(poetry, "extras")
    extras |= {
        name: text.split("\n")
        for name, text in table(files.ini("setup.cfg"), "options.extras_require").items()
    }
    # setup.py is a program, so only what it writes out in full can be read.
    written_out = files.text("setup.py").partition("extras_require")[2].partition("}")[0]
    for name, listed in re.findall(r"""['"]([\w-]+)['"]\s*:\s*\[(.*?)\]\s*(?:,|$)""", written_out, re.S):
        extras[name] = re.findall(r"""['"]([A-Za-z][^'"]*)['"]""", listed)
    return Declared(
        main=strings(table(project, "project").get("dependencies")) + list(table(poetry, "dependencies")),
        groups={name: _with_included(groups, name) for name in groups},
        poetry_groups=poetry_groups,
        extras={name: strings(listed) for name, listed in extras.items()},
        files={name: files.text(name).splitlines() for name in files.names(*_REQUIREMENT_FILES)},
    )


def manager_of(files: ProjectFiles, ci: list[Words]) -> str:
    """The one whose lock file is there. Where it is not installed, pip does the job without the lock."""
    locked = [name for name, lock in _LOCKS.items() if files.has_here_or_above(lock) and shutil.which(name)]
    # Of several locks, CI's is the one that is kept up to date.
    return max(locked, key=lambda name: scripts.times_run(name, ci), default="pip")


def _options(option: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


def setup(files: ProjectFiles, manager: str, known: Declared, needs: Needs) -> list[str]:
    groups = [name for name in needs.groups if name in known.groups | known.poetry_groups]
    extras = [name for name in needs.extras if name in known.extras]
    requirement_files = [name for name in needs.files if (files.root / name).is_file()]
    brought_in = known.names(Needs(groups, extras))
    loose = _options("-r", requirement_files)
    loose += [package for package in needs.packages if name_of(package) not in brought_in]
    if manager == "uv":
        lines = [
            shlex.join(["uv", "sync", "--frozen", *_options("--group", groups), *_options("--extra", extras)])
        ]
        more = "uv pip install -q"
    elif manager == "poetry":
        arguments = ["poetry", "install", *_options("--with", groups), *_options("--extras", extras)]
        lines = [f"{_OWN_VENV} POETRY_VIRTUALENVS_IN_PROJECT=true {shlex.join(arguments)}"]
        more = "python -m pip install -q"
    elif manager == "pdm":
        arguments = ["pdm", "install", "--frozen-lockfile", *_options("-G", groups + extras)]
        lines = [f"{_OWN_VENV} {shlex.join(arguments)}"]
        more = "python -m ensurepip && python -m pip install -q"
    else:
        return _with_pip(files, known, Needs(groups, extras), loose)
    return [*lines, f"{more} {shlex.join(loose)}"] if loose else lines


def _with_pip(files: ProjectFiles, known: Declared, needs: Needs, loose: list[str]) -> list[str]:
    project = files.toml("pyproject.toml")
    is_package = bool(table(project, "project") or table(project, "build-system") or files.has("setup.py"))
    is_application = table(project, "tool", "uv").get("package") is False or files.has("manage.py")
    wanted = list(known.main) if is_application and table(project, "project") else []
    if is_package and not is_application:
        wanted = ["-e", f".[{','.join(needs.extras)}]" if needs.extras else "."]
    # `--group` needs a newer pip than most Pythons come with.
    standard = [name for name in needs.groups if name in table(project, "dependency-groups")]
    wanted += _options("--group", standard)
    for name in needs.groups:
        if name not in standard:
            wanted += (known.poetry_groups | known.groups)[name]
    wanted += loose
    if not wanted:
        return []
    upgrade = [".venv/bin/pip install -q 'pip>=25.1'"] if standard else []
    return ["python3 -m venv .venv", *upgrade, f".venv/bin/pip install -q {shlex.join(wanted)}"]
