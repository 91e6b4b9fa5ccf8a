"""What has to be installed for a Python command, beyond the project itself."""

import re
from dataclasses import dataclass, field

from vibe_racer.toolchains.detection import scripts
from vibe_racer.toolchains.detection.project_files import Table, strings
from vibe_racer.toolchains.detection.scripts import Words

_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")
_REQUIREMENT = re.compile(r"[A-Za-z][\w.-]*(?:\[[\w,. -]*\])?\s*(?:[<>=!~;][^@]*)?")
_TAKES_A_VALUE = {
    "-c",
    "--constraint",
    "-i",
    "--index-url",
    "--extra-index-url",
    "-f",
    "--python",
    "--no-binary",
}


def name_of(requirement: str) -> str:
    """As the packaging standards compare names."""
    found = _NAME.match(requirement.strip())
    return re.sub(r"[-_.]+", "-", found[0]).lower() if found else ""


@dataclass(frozen=True)
class Needs:
    groups: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    def __or__(self, other: Needs) -> Needs:
        def merged(first: list[str], second: list[str]) -> list[str]:
            return list(dict.fromkeys(filter(scripts.is_literal, first + second)))

        return Needs(
            merged(self.groups, other.groups),
            merged(self.extras, other.extras),
            merged(self.packages, other.packages),
            merged(self.files, other.files),
        )

    @staticmethod
    def of_pip(arguments: Words) -> Needs:
        """From what follows `pip install`."""
        needs = Needs()
        for before, word in zip(["", *arguments], arguments, strict=False):
            if before in ("-r", "--requirement"):
                needs.files.append(word.removeprefix("./"))
            elif word.startswith("-r") and word != "-r":
                needs.files.append(word[2:].removeprefix("./"))
            elif before == "--group":
                needs.groups.append(word)
            elif own := re.fullmatch(r"(?:-e)?\./?\[(.*)\]", word):
                needs.extras.extend(own[1].replace(",", " ").split())
            elif before not in _TAKES_A_VALUE and _REQUIREMENT.fullmatch(word):
                needs.packages.append(word)
        return needs

    @staticmethod
    def of_hatch(environment: Table) -> Needs:
        return Needs(
            groups=strings(environment.get("dependency-groups")),
            extras=strings(environment.get("features")),
            packages=strings(environment.get("dependencies"))
            + strings(environment.get("extra-dependencies")),
        )
