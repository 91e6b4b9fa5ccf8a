"""tox's environments, from any of the four files in which they can be written."""

import re
import shlex
from dataclasses import dataclass
from itertools import islice, product

from vibe_racer.toolchains.detection import scripts
from vibe_racer.toolchains.detection.project_files import ProjectFiles, Table, items, strings, table
from vibe_racer.toolchains.detection.python_needs import Needs
from vibe_racer.toolchains.detection.scripts import Words

_CONDITION = re.compile(r"([\w!.{},-]+):\s+(.*)")
_MAX_NAMES = 100
_LINTING = re.compile(r"lint|typ(?:e|es|ing|echeck)|mypy|flake8|ruff|style|pep8")


@dataclass(frozen=True)
class Tox:
    base: Table
    named: Table
    listed: list[str]

    def environments(self, names: list[str]) -> list[tuple[list[Words], Needs]]:
        """The commands and needs of each. With no name: the base environment, and the listed linters."""
        linters = [name for name in self.listed if _LINTING.fullmatch(name.rpartition("-")[2])]
        names = names or ["py", *linters]
        return [self._environment(name) for name in names]

    def _environment(self, name: str) -> tuple[list[Words], Needs]:
        settings = self.base | table(self.named, name)
        written = settings.get("commands")
        if isinstance(written, str):
            commands = scripts.commands_in(_filled_in("\n".join(_lines(written, name))))
        else:
            commands = [_words(command) for command in items(written)]
        requirements = [_filled_in(line) for line in _lines(settings.get("deps"), name)]
        # An extra that only some environments have is wanted too, or else its tests would be skipped.
        needs = Needs(groups=_names(settings.get("dependency_groups")), extras=_names(settings.get("extras")))
        for line in requirements:
            needs |= Needs.of_pip(line.split() if line.startswith("-") else [line])
        variables = _variables(settings.get("setenv") or settings.get("set_env"), name)
        return [[*variables, *words] for words in commands if words], needs


def _filled_in(text: str) -> str:
    text = re.sub(r"\{(?:toxinidir|tox_root)\}(?:/|\{/\})?", "./", text)
    return re.sub(r"\{posargs(?::([^{}]*))?\}", lambda found: found[1] or "", text)


def _words(command: object) -> Words:
    words = []
    for word in items(command):
        words += strings(table(word).get("default")) if isinstance(word, dict) else strings(word)
    return [word for word in map(_filled_in, words) if word]


def _all_lines(value: object) -> list[str]:
    lines = "\n".join(strings(value)).replace("\\\n", " ").splitlines()
    return [kept for line in lines if (kept := re.sub(r"(?:^|\s)#.*", "", line).strip())]


def _lines(value: object, name: str) -> list[str]:
    """Those that hold in this environment. A line can begin with the factors that it needs."""
    factors = set(name.split("-"))

    def holds(alternative: str) -> bool:
        return all((part.lstrip("!") in factors) != part.startswith("!") for part in alternative.split("-"))

    found = []
    for line in _all_lines(value):
        if not (condition := _CONDITION.fullmatch(line)):
            found.append(line)
        elif any(map(holds, condition[1].split(","))):
            found.append(condition[2])
    return found


def _names(value: object) -> list[str]:
    lines = (line.rpartition(":")[2] for line in _all_lines(value))
    return [name for line in lines for name in line.replace(",", " ").split()]


def _variables(value: object, name: str) -> Words:
    pairs = [line.partition("=") for line in _lines(value, name)]
    values = {key.strip(): text.strip() for key, _, text in pairs} | table(value)
    plain = {key: text for key, text in values.items() if isinstance(text, str) and shlex.quote(text) == text}
    return [f"{key}={text}" for key, text in plain.items() if re.fullmatch(r"[A-Z_]+", key)]


def _expanded(text: str) -> list[str]:
    """The names in a list or a section's title, where `py{39,310}-mypy` stands for two."""
    names: list[str] = []
    for pattern in re.findall(r"(?:[\w.-]|\{[^{}]*\})+", text):
        parts = re.split(r"\{([^{}]*)\}", pattern)
        choices = [[choice.strip() for choice in part.split(",")] for part in parts]
        names += map("".join, islice(product(*choices), _MAX_NAMES))
    return names


def read(files: ProjectFiles) -> Tox:
    sections = files.ini("setup.cfg") | files.ini("tox.ini")
    titles = [title for title in sections if title.startswith("testenv:")]
    named = {name: sections[title] for title in titles for name in _expanded(title.removeprefix("testenv:"))}
    if named or "testenv" in sections:
        core = table(sections, "tox") | table(sections, "tox:tox")
        listed = _expanded(core.get("envlist") or core.get("env_list") or "")
        return Tox(table(sections, "testenv"), named, listed)
    native = files.toml("tox.toml") or table(files.toml("pyproject.toml"), "tool", "tox")
    return Tox(table(native, "env_run_base"), table(native, "env"), strings(native.get("env_list")))
