"""Make and just: their targets, and what each one runs."""

import re
from dataclasses import dataclass

from vibe_racer.toolchains.detection import scripts
from vibe_racer.toolchains.detection.project_files import ProjectFiles
from vibe_racer.toolchains.detection.scripts import Words

FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile", ".justfile")}
TEST_TARGETS = ("test", "tests", "check")
_RULE = re.compile(r"^@?([\w-]+)(?: [^:\n]*)?::?(?![:=])([^\n]*)((?:\n(?:[ \t][^\n]*)?(?=\n|\Z))*)", re.M)


@dataclass(frozen=True)
class Recipes:
    program: str
    rules: dict[str, tuple[list[str], str]]
    """By target, the targets that it needs and its script."""

    def commands(self, target: str) -> list[Words]:
        """With those of the targets that it needs."""
        reached = [target]
        for name in reached:
            needed, _ = self.rules.get(name, ([], ""))
            reached += [other for other in needed if other not in reached]
        bodies = (self.rules[name][1] for name in reversed(reached) if name in self.rules)
        return [words for body in bodies for words in scripts.commands_in(body)]

    def called_by(self, commands: list[Words]) -> list[str]:
        calls = (words for words in map(scripts.without_variables, commands) if words[0] == self.program)
        return [word for words in calls if "-C" not in words for word in words[1:] if word in self.rules]


def read(files: ProjectFiles) -> list[Recipes]:
    found = []
    for program, names in FILES.items():
        if text := next(filter(None, map(files.text, names)), ""):
            rules = {
                target: (needed.partition("#")[0].split(), re.sub(r"^\s*[@+-]+", "", body, flags=re.M))
                for target, needed, body in _RULE.findall(text)
            }
            found.append(Recipes(program, rules))
    return found
