"""The project's instructions, found as Claude Code finds them.

The binary's own loader reads the tree that agents write, follows an import anywhere, and comes with the
project's hooks. So it is off, and this one reads the trusted commit.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from vibe_racer.agent import binary
from vibe_racer.documents.abridging import abridged
from vibe_racer.documents.instruction_files import imports_in, split_rule
from vibe_racer.prompts import Attachment
from vibe_racer.sandbox.site import Site
from vibe_racer.sessions.instruction_sources import Refused, Sources

_MEMORY = ("CLAUDE.md", ".claude/CLAUDE.md")
_READMES = ("README.md", "README.rst", "README.txt", "README", "readme.md", "Readme.md", ".github/README.md")
_MARKS_A_FOLDER = re.compile(r"(.*?)/(?:(?:\.claude/)?CLAUDE\.md|AGENTS\.md|\.claude/rules(?:/.*)?)")
_MAX_IMPORT_DEPTH = 5
_MAX_FILES = 200


@dataclass(frozen=True)
class Scoped:
    """Instructions for some of the repository's files."""

    folder: Path
    """From the top of the repository. The patterns start there."""
    patterns: list[str]
    documents: list[Attachment]

    def covers(self, path: Path) -> bool:
        if not path.is_relative_to(self.folder):
            return False
        try:
            return GitIgnoreSpec.from_lines(self.patterns).match_file(path.relative_to(self.folder))
        except ValueError, re.error:  # a rule with a malformed pattern is better given than lost
            return True


@dataclass
class Instructions:
    everywhere: list[Attachment] = field(default_factory=list)
    scoped: list[Scoped] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A sentence on each file that was refused."""


class Library:
    """One trusted commit's instructions. Those of a subfolder are read when a session first goes there."""

    def __init__(self, site: Site) -> None:
        self._sources = Sources(site)
        self._top = site.user_checkout
        self._root = site.project_root
        self._context = site.settings.context
        self._everywhere: set[Path] = set()
        self._nested: dict[Path, Instructions] = {}
        self._above = [path for path in (self._root, *self._root.parents) if path.is_relative_to(self._top)]
        marks = map(_MARKS_A_FOLDER.fullmatch, self._sources.listing.paths)
        self._subfolders = {self._top / mark[1] for mark in marks if mark} - set(self._above)
        self.general = self._general()

    def for_file(self, path: Path) -> Instructions:
        """What holds for one file besides the general ones. `path` starts at the top of the repository."""
        groups = [Instructions(scoped=self.general.scoped)]
        for folder in reversed((self._top / path / "_").parents):
            if folder in self._subfolders:
                groups.append(self._of_subfolder(folder))
        found = Instructions()
        for group in groups:
            found.everywhere += group.everywhere
            found.everywhere += [
                each for rule in group.scoped if rule.covers(path) for each in rule.documents
            ]
            found.left_out += group.left_out
        return found

    def all_scoped(self) -> list[Attachment]:
        """For a session whose reading we cannot follow. Each is named with the files that it is for."""
        groups = [self._of_subfolder(folder) for folder in sorted(self._subfolders)[:_MAX_FILES]]
        found = [document for group in groups for document in group.everywhere]
        for rule in (rule for group in (self.general, *groups) for rule in group.scoped):
            limit = f"(for {', '.join(rule.patterns)})"
            found += [Attachment(f"{each.path} {limit}", each.text) for each in rule.documents]
        return found

    def _of_subfolder(self, folder: Path) -> Instructions:
        if folder not in self._nested:
            found = Instructions()
            self._add_folder(found, folder, set(self._everywhere))
            self._nested[folder] = found
        return self._nested[folder]

    def _general(self) -> Instructions:
        """The operator's own come first, and the nearest to the project last, as in Claude Code."""
        found = Instructions()
        seen = self._everywhere
        personal = binary.config_dir()
        found.everywhere += self._with_imports(found, personal / "CLAUDE.md", seen)
        for rule in sorted(personal.glob("rules/**/*.md")):
            self._add_rule(found, rule, self._root, seen)
        for folder in reversed(self._above):
            self._add_folder(found, folder, seen)
        for name in self._context:
            names = _READMES if name == _READMES[0] else (name,)
            candidates = (Path(os.path.normpath(self._root / each)) for each in names)
            path = next(filter(self._sources.has, candidates), None)
            if path and (text := self._read(found, path, seen, is_import=False)):
                if name in _READMES:
                    text = abridged(text, is_markdown=path.suffix == ".md")
                found.everywhere.append(Attachment(self._name(path), text))
        return found

    def _add_folder(self, found: Instructions, folder: Path, seen: set[Path]) -> None:
        memory = [folder / name for name in _MEMORY if self._sources.has(folder / name)]
        for path in (*(memory or [folder / "AGENTS.md"]), folder / "CLAUDE.local.md"):
            found.everywhere += self._with_imports(found, path, seen)
        rules = folder / ".claude/rules"
        committed = self._sources.listing.below(os.path.relpath(rules, self._top))
        names = {*(rules / name for name in committed if name.endswith(".md")), *rules.glob("**/*.md")}
        for rule in sorted(names)[:_MAX_FILES]:
            self._add_rule(found, rule, folder, seen)

    def _add_rule(self, found: Instructions, path: Path, folder: Path, seen: set[Path]) -> None:
        with_this = set(seen)
        documents = self._with_imports(found, path, with_this)
        if not documents:
            return
        patterns, text = split_rule(documents[0].text or "")
        documents[0] = Attachment(documents[0].path, text)
        if patterns:
            found.scoped.append(Scoped(folder.relative_to(self._top), patterns, documents))
        else:
            found.everywhere += documents
            seen |= with_this

    def _with_imports(
        self, found: Instructions, path: Path, seen: set[Path], depth: int = 0
    ) -> list[Attachment]:
        is_import = depth > 0 and path.name not in ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md")
        is_import |= depth > 0 and not path.is_relative_to(self._top)
        text = self._read(found, path, seen, is_import=is_import)
        if not text:
            return []
        documents = [Attachment(self._name(path), text)]
        folder = self._sources.resolve(path).parent
        for name in imports_in(text)[:_MAX_FILES] if depth < _MAX_IMPORT_DEPTH else []:
            if name.startswith("~/"):
                name = f"{Path.home()}{name[1:]}"
            documents += self._with_imports(found, Path(os.path.normpath(folder / name)), seen, depth + 1)
        return documents

    def _read(self, found: Instructions, path: Path, seen: set[Path], *, is_import: bool) -> str | None:
        """None for a file that is in `seen`, which then has this one too."""
        real = self._sources.resolve(path)
        if real in seen:
            return None
        try:
            text = self._sources.read(path, is_import=is_import)
        except Refused as refusal:
            found.left_out.append(f"{self._name(path)} is left out of the instructions: {refusal}.")
            return None
        seen.add(real)
        return text

    def _name(self, path: Path) -> str:
        if path.is_relative_to(self._top):
            return os.path.relpath(path, self._root)
        if path.is_relative_to(binary.config_dir()):
            return f"the operator's own {path.relative_to(binary.config_dir())}"
        return str(path)
