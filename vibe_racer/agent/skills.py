"""Skills from the user and the project, loaded without the settings and hooks that lie beside them."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vibe_racer.agent.request import Observer

_PLUGIN = "vibe-racer"
_NAME = re.compile(r"\w[\w:.-]*")


def both_spellings(names: Sequence[str]) -> list[str]:
    return [spelling for name in names if _NAME.fullmatch(name) for spelling in (name, f"{_PLUGIN}:{name}")]


def _without_powers(text: str) -> str:
    """Front matter can add hooks and tool grants. Only the description is kept."""
    match = re.match(r"\ufeff?---\s*?\n(.*?)\n---\s*?\n", text, re.S)
    if not match:
        return text
    description = re.search(r"^description:.*(?:\n[ \t].*)*", match[1], re.M)
    return f"---\n{description[0] if description else ''}\n---\n{text[match.end() :]}"


def bundle(names: Sequence[str], claude_folders: Sequence[Path], plugin: Path) -> Path | None:
    """A plugin that holds the named skills. The first folder that has one wins."""
    shutil.rmtree(plugin, ignore_errors=True)
    for name in filter(_NAME.fullmatch, names):
        places = [
            folder / part
            for folder in claude_folders
            for part in (f"skills/{name}/SKILL.md", f"commands/{name}.md")
        ]
        if source := next((place for place in places if place.is_file()), None):
            target = plugin / "skills" / name
            if source.name == "SKILL.md":
                shutil.copytree(
                    source.parent, target, symlinks=True, ignore=shutil.ignore_patterns("SKILL.md")
                )
            target.mkdir(parents=True, exist_ok=True)
            (target / "SKILL.md").write_text(_without_powers(source.read_text(errors="replace")))
    if not plugin.exists():
        return None
    (plugin / ".claude-plugin").mkdir()
    (plugin / ".claude-plugin/plugin.json").write_text(json.dumps({"name": _PLUGIN}))
    return plugin


def offer(wanted: Sequence[str], listed: list[dict[str, Any]] | None, observer: Observer) -> str:
    """The end of the prompt. `listed` is what the binary has, which costs no turn to ask."""
    if listed is None:
        observer.say("warning", "The installed skills could not be listed, so this lap runs without them.")
        return ""
    installed = {command["name"] for command in listed}
    usable = []
    for name in wanted:
        if spellings := [spelling for spelling in both_spellings([name]) if spelling in installed]:
            usable.append(spellings[-1])
        else:
            observer.say("warning", f"The skill '{name}' is not installed, so this lap runs without it.")
    if not usable:
        return ""
    return (
        f"\n\nThe operator chose these skills for this lap: {', '.join(usable)}. "
        "Use each through the Skill tool where it helps, before you finish. "
        "Do its work yourself if it calls for a tool that you lack."
    )
