"""Files that hold both the product and its checks, such as package.json or a Rust module."""

import json
import posixpath
import re
from collections.abc import Callable
from typing import Any

from vibe_racer.evidence.sources import tokens

_CHECK_SECTION = re.compile(
    r"\[+\s*(?:tool[.:])?(?:pytest|ruff|mypy|coverage|tox|testenv|pyright|basedpyright|ty|pylint|black|isort|flake8"
    r"|pycodestyle|importlinter|poe|taskipy|hatch\.envs|pdm\.scripts|(?:workspace\.)?lints|test)\s*[\].:-]"
)
_SECTION = re.compile(r"^(?=\[+[\w\"' .:*,-]+\]+[ \t]*(?:#.*)?\r?$)", re.M)
_CHECK_KEYS = ("jest", "mocha", "ava", "tap", "c8", "nyc", "eslintConfig", "eslintIgnore", "prettier", "xo")
_INSTALL_SCRIPT = re.compile(r"(?:pre|post)?(?:install|prepare|pack|publish\w*|version)")
_RULE = re.compile(r"^(?=[^\t\n])", re.M)
_CHECK_RULE = re.compile(r"[\w.-]*(?:test|check|lint|verify)[\w.-]*\s*(?::|[?+]?=)", re.I)


def is_mixed(path: str) -> bool:
    name = posixpath.basename(path)
    return name in ("package.json", "pyproject.toml", "setup.cfg", "Cargo.toml") or bool(
        re.search(r"\.rs$|^vite\.config\.[cm]?[jt]s$", name)
    )


def with_checks_of(path: str, product: bytes, checks: bytes) -> bytes:
    """One version of a file with the checks of another. It is `product` itself when their checks agree."""
    text = product.decode(errors="surrogateescape")
    other = checks.decode(errors="surrogateescape")
    name = posixpath.basename(path)
    if name == "package.json":
        merged = _package(text, other)
    elif name.endswith(".rs"):
        merged = _replace_spans(text, other, tokens.rust_test_spans, append=True)
    elif name.startswith("vite.config."):
        merged = _replace_spans(text, other, tokens.test_property_spans, append=False)
    elif name.endswith((".toml", ".cfg")):
        merged = _replace_parts(_SECTION.split(text), _SECTION.split(other), _CHECK_SECTION)
    else:
        merged = _replace_parts(_RULE.split(text), _RULE.split(other), _CHECK_RULE)
    return merged.encode(errors="surrogateescape")


def _replace_parts(parts: list[str], others: list[str], is_check: re.Pattern[str]) -> str:
    own = [part.strip() for part in parts if is_check.match(part)]
    wanted = [part.strip() for part in others if is_check.match(part)]
    if own == wanted:
        return "".join(parts)
    kept = "".join(part for part in parts if not is_check.match(part))
    return "\n\n".join([kept.rstrip(), *wanted]).lstrip() + "\n"


def _replace_spans(
    text: str, other: str, find: Callable[[str], list[tuple[int, int]]], *, append: bool
) -> str:
    spans = find(text)
    wanted = [other[start:end] for start, end in find(other)]
    if [text[start:end] for start, end in spans] == wanted:
        return text
    if len(spans) == len(wanted):
        for (start, end), replacement in reversed(list(zip(spans, wanted, strict=True))):
            text = text[:start] + replacement + text[end:]
        return text
    if not append:
        return other
    for start, end in reversed(spans):
        text = text[:start] + text[end:]
    return "\n\n".join([text.rstrip(), *wanted]) + "\n"


def _package(text: str, other: str) -> str:
    try:
        own: dict[str, Any] = dict(json.loads(text))
        wanted: dict[str, Any] = dict(json.loads(other))
        scripts = dict(own.get("scripts", {}))
        wanted_scripts = dict(wanted.get("scripts", {}))
    except ValueError, TypeError, RecursionError:
        return text

    merged = {key: value for key, value in own.items() if key not in _CHECK_KEYS or key in wanted}
    merged.update({key: wanted[key] for key in _CHECK_KEYS if key in wanted})
    # A script that the other version lacks is never called by it, unless npm calls it as a hook.
    for name in list(scripts):
        is_hook = re.sub(r"^(?:pre|post)", "", name) in wanted_scripts
        if is_hook and name not in wanted_scripts and not _INSTALL_SCRIPT.fullmatch(name):
            del scripts[name]
    scripts.update(
        {name: line for name, line in wanted_scripts.items() if not _INSTALL_SCRIPT.fullmatch(name)}
    )
    if scripts or "scripts" in own:
        merged["scripts"] = scripts
    if merged == own:
        return text
    # A formatter may be among the checks.
    indent = re.search(r"\n([ \t]+)", text)
    return json.dumps(merged, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
