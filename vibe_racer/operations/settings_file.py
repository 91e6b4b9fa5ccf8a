"""The text of a new `.vibe-racer.yml`, in the form that Prettier and yamllint leave alone."""

import json
import re
from dataclasses import dataclass, field

from vibe_racer.checks.causes import TESTS_LEFT_OUT
from vibe_racer.text import one_line

# What YAML reads as text without quotes. Formatters differ over quotes, so they are a last resort.
_PLAIN = re.compile(r"(?:[A-Za-z]|\.[A-Za-z/])(?:(?!: | #)[ -~])*(?<![: ])")
_NOT_TEXT = re.compile(r"true|false|null|yes|no|on|off|y|n|\.inf|\.nan", re.I)
NO_REGISTRY = "The package manager did not name its registry. Add that host to `sandbox.allow_hosts`."


@dataclass(frozen=True)
class Choices:
    base_branch: str
    commit_subject: str | None
    readme: str | None
    setup: list[str]
    reports: list[str]
    hosts: list[str]
    checks: list[str]
    left_out: dict[str, str] = field(default_factory=dict)
    """Commands that are written as comments, each with its reason."""
    only_in_ci: list[str] = field(default_factory=list)
    lacks_registry: bool = False
    """Whether the project has a package manager, and nothing told where it downloads from."""

    @property
    def about_ci(self) -> list[str]:
        return [f"CI also runs `{one_line(line, 200)}`, which is not a check." for line in self.only_in_ci]


def _scalar(value: str) -> str:
    if _PLAIN.fullmatch(value) and not _NOT_TEXT.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False)


def _entries(key: str, values: list[str], indent: str = "  ") -> list[str]:
    if not values:
        return [f"{indent}{key}: []"]
    return [f"{indent}{key}:", *(f"{indent}  - {_scalar(value)}" for value in values)]


def render(choices: Choices) -> str:
    lines = ["# vibe-racer's settings for this project. Every key is optional."]
    lines.append(f"base_branch: {_scalar(choices.base_branch)}")
    if choices.commit_subject:
        lines.append(f"commit_subject: {_scalar(choices.commit_subject)}")
    if choices.readme not in (None, "README.md"):
        lines += _entries("context", [str(choices.readme), "CLAUDE.md"], indent="")
    lines += ["commands:", "  # Run once in each task's new worktree.", *_entries("setup", choices.setup)]
    for command, reason in choices.left_out.items():
        lines += [f"  # Left out: {one_line(command, 1000)}", f"  #   {one_line(reason, 1000)}"]
    lines += [f"  # {remark}" for remark in choices.about_ci]
    lines.append("  # Run by the pipeline itself. Work counts as done only when these pass.")
    if TESTS_LEFT_OUT in choices.checks:
        lines.append("  # The last one stops every task. Replace it with the tests, or delete it.")
    lines += _entries("validate", choices.checks)
    if choices.reports:
        lines += ["  # The JUnit files that the checks write.", *_entries("reports", choices.reports)]
    lines += ["# Ignored files that a worktree needs, such as .env.test.", "copy: []"]
    lines += ["limits:", "  task_usd: 100"]
    lines += ["sandbox:", "  # The only hosts that an agent's commands can reach."]
    if choices.lacks_registry:
        lines.append(f"  # {NO_REGISTRY}")
    lines += _entries("allow_hosts", choices.hosts)
    return "\n".join(lines) + "\n"
