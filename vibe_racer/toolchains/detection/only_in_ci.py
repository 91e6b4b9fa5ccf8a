"""The checks that CI runs and detection has not taken, so that the operator can be told."""

import re
from collections.abc import Iterator

from vibe_racer.toolchains.detection import scripts, workflows
from vibe_racer.toolchains.detection.found import Toolchain
from vibe_racer.toolchains.detection.project_files import ProjectFiles
from vibe_racer.toolchains.detection.python_tasks import Tasks
from vibe_racer.toolchains.detection.scripts import Words

_CHECKING = re.compile(
    r"lint|(?<![a-z])(?:(?:py|unit|vi|nex)?tests?|(?:type|static|shell|spell)?check|typing|types|mypy|pyright"
    r"|ruff|flake8|black|isort|bandit|pre-commit|prettier|biome|tsc|jest|mocha|clippy|vet|(?:go|rust)?fmt"
    r"|rubocop|rspec|phpstan|psalm|codespell)(?![a-z])"
)
_ABOUT_OTHER_WORK = re.compile(r"setup|install|cache|report|result|upload|publish|summary")
_WITH_SUBCOMMANDS = {"npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "make", "just", "dotnet"}
_LAUNCHERS = {"npx", "bunx", "bundle", "exec", "run", "run-script", "sh", "bash"}


def _job(command: Words) -> str:
    """What it runs, without options and arguments: `mypy`, `cargo clippy`, `npm lint`."""
    words = [word for word in scripts.without_variables(command) if word[:1] not in "-+"]
    words = [word for word in words if word not in _LAUNCHERS]
    # `test` is the shell's own, and a program that is filled in later could be anything.
    if not words or words[0] == "test" or not scripts.is_literal(words[0]):
        return ""
    if words[0] == "py.test":
        return "pytest"
    length = 2 if words[0] in _WITH_SUBCOMMANDS else 1
    return " ".join(word.rpartition("/")[2] for word in words[:length])


def _innermost(commands: list[Words], tasks: Tasks) -> Iterator[Words]:
    """Through launchers and task runners, since one call of tox may run both a check and something else."""
    for command in commands:
        yield from [call.words for call in tasks.calls([command])] or [command]


def checks(files: ProjectFiles, ci: list[Words], found: Toolchain) -> list[str]:
    tasks = Tasks(files)
    lines = [way for check in found.checks for way in check.ways]
    lines += [*found.left_out, *(lint for lints in found.lints_inside.values() for lint in lints)]
    known = set(map(_job, _innermost(scripts.commands_in("\n".join(lines)), tasks)))
    missed = []
    for command in _innermost(ci, tasks):
        job = _job(command)
        if job not in known and _CHECKING.search(job) and not _ABOUT_OTHER_WORK.search(job):
            missed.append(" ".join(command))
            known.add(job)  # a matrix repeats it
    for action in workflows.actions(files):
        name = action.partition("/")[2]
        is_known = any(job and job in action for job in known)
        if _CHECKING.search(action) and not _ABOUT_OTHER_WORK.search(name) and not is_known:
            missed.append(action)
    return list(dict.fromkeys(missed))
