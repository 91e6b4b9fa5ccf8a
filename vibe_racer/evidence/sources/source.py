"""One test, as its source shows it."""

import re
from dataclasses import dataclass

# The project's own assertion helpers, whose bodies may be in a file that we do not read.
HELPER_ASSERTION = re.compile(r"_?(?:assert|check|expect|verify|compare)", re.I)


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
        # A title with placeholders, as in `test.each`.
        pieces = re.split(r"%[sdifjop#]|\$\{[^}]*\}|\$[\w.]+", self.name)
        return len(pieces) > 1 and _has_in_order(rest.rpartition("::")[2], pieces)

    def is_in(self, file: str) -> bool:
        """A runner's paths start where its command runs, which may be below the repository's top."""
        return f"/{self.file}".endswith("/" + file.replace("../", ""))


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
