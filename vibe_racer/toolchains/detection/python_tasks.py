"""What a Python project's commands come down to, through launchers and task runners."""

import ast
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from vibe_racer import python_syntax
from vibe_racer.toolchains.detection import recipes, scripts, tox
from vibe_racer.toolchains.detection.project_files import ProjectFiles, Table, items, strings, table
from vibe_racer.toolchains.detection.python_needs import Needs
from vibe_racer.toolchains.detection.scripts import Words

_PROGRAM = re.compile(
    r"python[\d.]*|py\.?test|coverage|tox|nox|poe|hatch|make|just|mypy|ruff|flake8|black|isort|django-admin"
)
_LAUNCHERS = {"uv", "uvx", "poetry", "pipenv", "pipx", "pdm", "xvfb-run"}
_USUAL_TASKS = ("test", "tests", "lint", "typecheck", "typing", "mypy")
_MAX_DEPTH = 5


@dataclass(frozen=True)
class Call:
    """A tool, as the project runs it. `python -m tool` and `coverage run -m tool` are `tool`."""

    words: Words
    needs: Needs = field(default_factory=Needs)
    variables: Words = field(default_factory=list)


def _after_options(words: Words) -> Words:
    """What an interpreter runs: the module after -m, or else the script."""
    for index, word in enumerate(words):
        if word == "-m" or re.fullmatch(r"-[A-Za-z]+m", word):
            return words[index + 1 :]
        if word.endswith(".py"):
            return words[index:]
    return []


def _option_values(words: Words, *options: str) -> list[str]:
    flat = [part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    values = (flat[index + 1] for index, word in enumerate(flat[:-1]) if word in options)
    return [name for value in values for name in value.split(",")]


class Tasks:
    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._tools = table(files.toml("pyproject.toml"), "tool")
        self._recipes = {found.program: found for found in recipes.read(files)}
        self._tox = tox.read(files)

    def usual(self) -> list[Words]:
        """How a person would run the tests and linters, with each task runner that could be there."""
        named = [[runner, name] for runner in ("poe", "make", "just") for name in _USUAL_TASKS]
        # These two run any program, so `run mypy` would be no sign that the project has such a task.
        names = [name for name in _USUAL_TASKS if not _PROGRAM.fullmatch(name)]
        named += [[runner, "run", name] for runner in ("pdm", "hatch") for name in names]
        return [["tox"], ["nox"], *named, ["hatch", "run", "test:default"], ["hatch", "run", "test:run"]]

    def calls(self, commands: list[Words], needs: Needs | None = None, depth: int = 0) -> Iterator[Call]:
        if depth > _MAX_DEPTH:
            return
        for command in commands:
            words = scripts.without_variables(command)
            variables = command[: len(command) - len(words)]
            if not words:
                continue
            inner = self._inside(words)
            if inner is None:
                yield Call(words, needs or Needs(), variables)
            for more, its_needs in inner or []:
                with_variables = [[*variables, *words] for words in more]
                yield from self.calls(with_variables, (needs or Needs()) | its_needs, depth + 1)

    def _inside(self, words: Words) -> list[tuple[list[Words], Needs]] | None:
        """What a launcher or a task runner runs, and installs for it. None for any other program."""
        program = words[0].rpartition("/")[2]
        rest = words[1:]
        if re.fullmatch(r"python[\d.]*|\{env_?python\}|\$\{?PYTHON\}?", program) or words[:2] == [
            "coverage",
            "run",
        ]:
            return [([_after_options(rest)], Needs())]
        if program == "tox":
            return self._tox.environments(_option_values(rest, "-e"))
        if program == "nox":
            return list(self._nox(_option_values(rest, "-s", "--session", "-e")))
        if program in self._recipes:
            return [(self._recipes[program].commands(target), Needs()) for target in rest]
        if program == "poe":
            return [
                (self._task(table(self._tools, "poe", "tasks"), "poe", name), Needs()) for name in rest[:1]
            ]
        if program == "hatch":
            return self._hatch(rest)
        if program == "pdm" and rest and rest[-1] in table(self._tools, "pdm", "scripts"):
            return [(self._task(table(self._tools, "pdm", "scripts"), "pdm", rest[-1]), Needs())]
        if program in _LAUNCHERS and not {"install", "sync", "add", "pip"} & set(rest[:2]):
            return [self._launched(rest)]
        return None

    def _launched(self, words: Words) -> tuple[list[Words], Needs]:
        for index, word in enumerate(words):
            is_a_value = index > 0 and words[index - 1] in ("--with", "--group", "--extra", "--only-group")
            if _PROGRAM.fullmatch(word) and not is_a_value:
                options = words[:index]
                needs = Needs(
                    groups=_option_values(options, "--group", "--only-group"),
                    extras=_option_values(options, "--extra"),
                    packages=_option_values(options, "--with"),
                )
                return [words[index:]], needs
        return [], Needs()

    def _task(self, tasks: Table, runner: str, name: str) -> list[Words]:
        """A task of Poe or PDM: a command, or a sequence of commands and other tasks."""
        task = tasks.get(name)
        steps = items(table(task).get("sequence") or table(task).get("composite") or task)
        found = []
        for step in steps:
            script = table(step).get("cmd") or table(step).get("shell") or table(step).get("ref") or step
            line = shlex.join(strings(script)) if isinstance(script, list) else str(script)
            is_a_task = line in tasks and line != name
            found += [[runner, line]] if is_a_task else scripts.commands_in(line)
        return found

    def _hatch(self, words: Words) -> list[tuple[list[Words], Needs]]:
        environments = table(self._tools, "hatch", "envs") | table(self._files.toml("hatch.toml"), "envs")
        arguments = [word for word in words if word[:1] not in "+-"]
        if arguments[:1] == ["test"]:
            return [([["pytest"]], Needs.of_hatch(table(environments, "hatch-test")))]
        if arguments[:1] != ["run"] or len(arguments) < 2:
            return []
        name, _, script = arguments[1].rpartition(":")
        own = table(environments, name or "default")
        defined = table(environments, "default", "scripts") | table(own, "scripts")
        commands = []
        for words in scripts.commands_in("\n".join(strings(defined.get(script)))):
            is_a_script = words[0] in defined and words[0] != script
            commands.append(["hatch", "run", f"{name}:{words[0]}"] if is_a_script else words)
        if script not in defined:
            commands = [[script, *arguments[2:]]]
        return [(commands, Needs.of_hatch(table(environments, "default") | own))]

    def _nox(self, names: list[str]) -> Iterator[tuple[list[Words], Needs]]:
        """The sessions' calls of `run` and `install`, as far as their arguments are written out."""
        try:
            module = python_syntax.parse(self._files.text("noxfile.py")) or ast.Module()
        except RecursionError:
            return
        wanted = [name.partition("-")[0] for name in names if scripts.is_literal(name)] or _USUAL_TASKS
        for session in module.body:
            if not isinstance(session, ast.FunctionDef) or session.name not in wanted:
                continue
            commands = []
            needs = Needs()
            for call in ast.walk(session):
                if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
                    words = [
                        str(word.value) if isinstance(word, ast.Constant) else "$ARG" for word in call.args
                    ]
                    if call.func.attr == "run":
                        commands.append(words)
                    elif call.func.attr == "install":
                        needs |= Needs.of_pip(words)
            yield commands, needs
