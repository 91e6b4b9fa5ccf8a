"""Skills of the user, the project and plugins, loaded without the settings and hooks beside them."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vibe_racer.agent import binary, user_settings
from vibe_racer.agent.request import Observer

_PLUGIN = "vibe-racer"
_NAME = re.compile(r"\w[\w:.-]*")
_PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}"


def _in_bundle(name: str) -> str:
    """A skill of another plugin is named `plugin:skill`, and a name can have only one colon."""
    return name.replace(":", "-")


def both_spellings(names: Sequence[str]) -> list[str]:
    usable = filter(_NAME.fullmatch, names)
    return [spelling for name in usable for spelling in (name, f"{_PLUGIN}:{_in_bundle(name)}")]


def _installed(plugin: str) -> list[Path]:
    """The folders of the plugins of that name, from Claude's own list."""
    listed = user_settings.load(binary.config_dir() / "plugins/installed_plugins.json").get("plugins", {})
    folders = []
    for full_name, installs in listed.items():
        if full_name.partition("@")[0] == plugin:
            entries = installs if isinstance(installs, list) else [installs]  # its first format had one
            folders += [Path(entry["installPath"]) for entry in entries if entry.get("installPath")]
    return folders


def _find(name: str, claude_folders: Sequence[Path]) -> tuple[Path, Path] | None:
    """The first folder that has the skill, and the skill's file."""
    plugin, _, skill = name.rpartition(":")
    for folder in _installed(plugin) if plugin else claude_folders:
        for source in (folder / f"skills/{skill}/SKILL.md", folder / f"commands/{skill}.md"):
            if source.is_file() and source.resolve().suffix == ".md":  # a link could lead to a secret
                return folder, source
    return None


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
        if not (found := _find(name, claude_folders)):
            continue
        folder, source = found
        target = plugin / "skills" / _in_bundle(name)
        if source.name == "SKILL.md":
            shutil.copytree(source.parent, target, symlinks=True, ignore=shutil.ignore_patterns("SKILL.md"))
        target.mkdir(parents=True, exist_ok=True)
        text = _without_powers(source.read_text(errors="replace"))
        if ":" in name and _PLUGIN_ROOT in text:
            # Sessions cannot read where it is installed. Down here, the binary loads none of its hooks.
            copy = plugin / "files" / _in_bundle(name)
            shutil.copytree(folder, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
            text = text.replace(_PLUGIN_ROOT, str(copy))
        (target / "SKILL.md").write_text(text)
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
