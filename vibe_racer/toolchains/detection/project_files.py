"""A project's files, parsed. One that is missing or malformed is no evidence, and so reads as empty."""

import configparser
import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

Table = dict[str, Any]


def text_of(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""


def table(value: object, *keys: str) -> Table:
    """The mapping that lies under those keys."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return {str(name): item for name, item in value.items()} if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """Many formats let one item stand for a list of one."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def strings(value: object) -> list[str]:
    return [item for item in items(value) if isinstance(item, str)]


def yaml_of(path: Path) -> Table:
    try:
        return table(YAML(typ="safe").load(text_of(path)))
    except YAMLError, ValueError, TypeError, RecursionError:
        return {}


@dataclass(frozen=True)
class ProjectFiles:
    root: Path
    top: Path
    """The repository's top. In a monorepo it holds the lock file and the workflows."""

    def has(self, *patterns: str) -> bool:
        return any(any(self.root.glob(pattern)) for pattern in patterns)

    def has_here_or_above(self, name: str) -> bool:
        folders = [folder for folder in (self.root, *self.root.parents) if folder.is_relative_to(self.top)]
        return any((folder / name).exists() for folder in folders)

    def names(self, *patterns: str) -> list[str]:
        found = (path for pattern in patterns for path in sorted(self.root.glob(pattern)))
        return list(dict.fromkeys(path.relative_to(self.root).as_posix() for path in found))

    def text(self, name: str) -> str:
        return text_of(self.root / name)

    def toml(self, name: str) -> Table:
        try:
            return tomllib.loads(self.text(name))
        except ValueError, RecursionError:
            return {}

    def json(self, name: str) -> Table:
        try:
            return table(json.loads(self.text(name)))
        except ValueError, RecursionError:
            return {}

    def ini(self, name: str) -> dict[str, dict[str, str]]:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(self.text(name))
        except configparser.Error:
            return {}
        return {section: dict(parser[section]) for section in parser.sections()}
