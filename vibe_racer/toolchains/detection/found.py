"""What detection finds: candidates, which the trial then tries."""

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["build", "lint", "tests"]


@dataclass(frozen=True)
class Check:
    role: Role
    ways: list[str]
    """Commands that do this job, the best attested first. The first that can run is taken."""


@dataclass
class Toolchain:
    setup: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    managers: list[str] = field(default_factory=list)
    """Those that `registries` can ask for their hosts."""
    reports: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Commands that look like checks but are not fit to be one, each with the reason."""
    lints_inside: dict[str, list[str]] = field(default_factory=dict)
    """By command, the linters that it runs too. They become checks of their own if it cannot run."""
    only_in_ci: list[str] = field(default_factory=list)
    """Commands and actions with which CI checks the code, and which are no candidates."""

    def add(self, role: Role, *ways: str) -> None:
        check = Check(role, list(dict.fromkeys(ways)))
        if ways and check not in self.checks:
            self.checks.append(check)
