"""Personas and briefs, as Jinja templates. What users and agents wrote goes in only as data."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined


@dataclass(frozen=True)
class Attachment:
    path: str
    text: str | None
    """None when it is too large for the prompt, and the agent must read it from `path`."""

    def __str__(self) -> str:
        if self.text is None:
            return (
                f'<document path="{self.path}">Too large to include here. Read it from that path.</document>'
            )
        text = self.text.replace("</document>", "<\\/document>").strip("\n")
        return f'<document path="{self.path}">\n{text}\n</document>'


@cache
def _environment() -> Environment:
    loader = FileSystemLoader(Path(__file__).parent)
    return Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, auto_reload=False
    )


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(f"{template}.md").render(**values).strip()
