"""A private folder of typed records. Each is one JSON file, written so that a crash cannot tear it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import TypeAdapter

from vibe_racer import files
from vibe_racer.errors import Halt


class Record:
    """The base of a frozen dataclass that is stored as `FILE.json` or, with a key, as `FILE/KEY.json`."""

    FILE: ClassVar[str]
    WHOLE: ClassVar[str | None] = None
    """The one field that is the whole file, where the file's keys are data."""


_ADAPTERS: dict[type, TypeAdapter[Any]] = {}


def _adapter(kind: type) -> TypeAdapter[Any]:
    """Each is built when it is first needed: a quick command uses only a few."""
    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    return _ADAPTERS[kind]


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, kind: type[Record], key: str = "") -> Path:
        return self.folder / (f"{kind.FILE}/{key}.json" if key else f"{kind.FILE}.json")

    def has(self, kind: type[Record]) -> bool:
        return self.path(kind).exists()

    def load[Kind: Record](self, kind: type[Kind], key: str = "") -> Kind | None:
        path = self.path(kind, key)
        try:
            if not (fields := files.read_record(path)):
                return None
            record: Kind = _adapter(kind).validate_python({kind.WHOLE: fields} if kind.WHOLE else fields)
        except ValueError:
            raise Halt(f"{path} is damaged. Move it away, and try again.") from None
        return record

    def save(self, record: Record, key: str = "") -> None:
        fields = _adapter(type(record)).dump_python(record)
        files.write_record(self.path(type(record), key), **(fields[record.WHOLE] if record.WHOLE else fields))

    def delete(self, kind: type[Record]) -> None:
        """Under every key."""
        self.path(kind).unlink(missing_ok=True)
        for path in (self.folder / kind.FILE).glob("*.json"):
            path.unlink(missing_ok=True)
