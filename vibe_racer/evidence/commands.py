"""What can be told about a shell command from its words."""

import posixpath
import re
from itertools import pairwise

_LAUNCHER = re.compile(
    r"\w+=.*|env|time|exec|npx|bunx|uvx?|poetry|pdm|pipenv|hatch|bundle|run|(?:ba|z|da)?sh|python[\d.]*"
    r"|node|tsx|ts-node|ruby|perl|php|source|\.|-.*"
)
# The linters that build nothing which a later check could need.
_ONLY_READS = re.compile(
    r"ruff|flake8|pylint|mypy|pyright|ty|black|isort|bandit|eslint|prettier|biome|stylelint|oxlint"
    r"|shellcheck|rubocop|golangci-lint|gofmt|staticcheck|codespell|cd"
)
_LINTER = re.compile(
    _ONLY_READS.pattern + r"|tsc|compileall|py_compile|pre-commit|echo|grep|test|\[|true|cat|ls|rm|mkdir"
)
_TASK_RUNNER = re.compile(r"g?make|just|npm|pnpm|yarn|bun|cargo|go")
_TESTS = re.compile(
    r"(?<![a-z])(?:(?:py|unit|c|doc|vi|nex|self|run)?tests?|r?specs?|jest|mocha|ava|tap|phpunit|pest|prove|bats"
    r"|tox|nox|verify)(?![a-z])|\bmake\b.* check\b|\bchecks?\.\w+$"
)
_LINT_TASK = re.compile(r"\b(?:lint|clippy|vet|fmt|format|typecheck|types)\b")
_CONFIG_FLAG = re.compile(r"-[cfp]|--(?:config(?:-file)?|rcfile|project|require|import|settings)")


def steps(command: str) -> list[list[str]]:
    """The words of each simple command, roughly: quotes are dropped, not honoured."""
    parts = re.split(r"&&|\|\||[;|\n()]", command)
    return [words for part in parts if (words := re.sub("[\"']", " ", part).split())]


def from_program(words: list[str]) -> list[str]:
    """The words from the program or script on, without variables, interpreters and launchers."""
    for index, word in enumerate(words):
        if not _LAUNCHER.fullmatch(word) and not _LAUNCHER.fullmatch(posixpath.basename(word)):
            return words[index:]
    return []


def looks_like_tests(command: str) -> bool:
    for words in steps(command):
        if "--test" in words:
            return True
        rest = from_program(words)
        if not rest or _LINT_TASK.search(" ".join(rest[:3])):
            continue
        # `./test` is a script of the project, and `test` is the shell's.
        is_linter = _LINTER.fullmatch(posixpath.basename(rest[0])) and not rest[0].endswith("/test")
        if not is_linter and _TESTS.search(" ".join([posixpath.basename(rest[0]), *rest[1:]]).lower()):
            return True
        if re.search(r"(?:^|/)tests?/", rest[0]):
            return True
    return False


def only_lints(command: str) -> bool:
    """In doubt it does more."""
    return all(_is_lint_step(from_program(words)) for words in steps(command))


def _is_lint_step(words: list[str]) -> bool:
    if not words:
        return False
    program = posixpath.basename(words[0])
    if program == "tsc":
        return "--noEmit" in words
    if _TASK_RUNNER.fullmatch(program):
        tasks = [word for word in words[1:] if word != "run" and not word.startswith(("-", "."))]
        return bool(tasks) and all(map(_LINT_TASK.fullmatch, tasks))
    return bool(_ONLY_READS.fullmatch(program))


def scripts_named(command: str) -> set[str]:
    """The files that a command runs or takes its settings from, as opposed to those that it works on."""
    found: set[str] = set()
    for words in steps(command):
        found.update(from_program(words)[:1])
        flat = [piece for word in words for piece in word.split("=", 1)]
        found.update(value for flag, value in pairwise(flat) if _CONFIG_FLAG.fullmatch(flag))
    return {posixpath.normpath(word) for word in found if word}


def is_named(path: str, names: set[str]) -> bool:
    """Commands may run in a folder below the repository's top, so a name matches the end of a path."""
    return any(f"/{path}".endswith("/" + name.replace("../", "")) for name in names)
