"""One test, as its source shows it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

# The project's own assertion helpers, whose bodies may be in a file that we do not read.
HELPER_ASSERTION = re.compile(r"_?(?:assert|check|expect|verify|compare)", re.I)
PLACEHOLDER = "${}"
_PLACEHOLDERS = re.compile(r"%[sdifjop#]|\$\{[^}]*\}|\$[\w.]+")


@dataclass(frozen=True)
class TestSource:
    __test__ = False

    file: str
    name: str
    scope: str  # its class, if it has one
    body: str  # without its name, comments and layout, so that a renamed test has the same
    assertions: tuple[str, ...]  # those that can fail over what the product does
    exact: int  # how many of them say what a value must be
    names: frozenset[str]  # what it uses, also through its helpers and fixtures
    strings: frozenset[str]
    calls: bool  # whether it runs anything, apart from assertions and look-ups
    is_skipped: bool

    @property
    def label(self) -> str:
        return "::".join(filter(None, [self.file, self.scope, self.name]))

    @property
    def is_template(self) -> bool:
        """Whether its title is filled in at run time, as in a loop or `test.each`."""
        return bool(_PLACEHOLDERS.search(self.name))

    @property
    def substance(self) -> object:
        return self.body, self.assertions, self.names, self.strings

    def matches(self, test: str) -> bool:
        """Whether a runner's ID can be this test, or one of its cases."""
        if self.name not in test and "%" not in self.name and "$" not in self.name:
            return False
        head, _, rest = re.sub(r" #\d+$", "", test).partition("::")
        if re.search(r"\.(?:py|[cm]?[jt]sx?)$", head) and not self.is_in(head):
            return False
        if self.file.endswith(".py"):
            *scopes, name = rest.partition("[")[0].split("::")
            return name == self.name and (not scopes or not self.scope or scopes[-1] == self.scope)
        if (
            self.name in rest.split("::")
            or rest.endswith(f" {self.name}")
            or rest.startswith(f"{self.name}(")
        ):
            return True
        return self.is_template and _has_in_order(rest.rpartition("::")[2], _PLACEHOLDERS.split(self.name))

    def is_in(self, file: str) -> bool:
        """A runner's paths start where its command runs, which may be below the repository's top."""
        return f"/{self.file}".endswith("/" + file.replace("../", ""))


def sources_of(test: str, candidates: Iterable[TestSource]) -> list[TestSource]:
    """The sources that a runner's ID may stand for. A template counts only if no title is the same."""
    found = [source for source in candidates if source.matches(test)]
    return [source for source in found if not source.is_template] or found


def _has_in_order(title: str, pieces: list[str]) -> bool:
    if not title.startswith(pieces[0]) or not title.endswith(pieces[-1]):
        return False
    position = 0
    for piece in pieces:
        position = title.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True
