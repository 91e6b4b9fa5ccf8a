"""The setup and validation commands of a project, from its files."""

import json
import re
import shlex
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

_NODE_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
}
_CONVENTIONAL_SUBJECT = "chore: task {number}, {what}"


@dataclass
class Toolchain:
    setup: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    managers: list[str] = field(default_factory=list)


def text_of(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""


def _node(root: Path, top: Path) -> Toolchain | None:
    if not (manifest := text_of(root / "package.json")):
        return None
    locked = (
        install for at in (root, top) for lock, install in _NODE_INSTALLS.items() if (at / lock).exists()
    )
    install = next(locked, "npm install --no-package-lock")
    manager = install.split()[0]
    scripts: dict[str, object] = {}
    with suppress(ValueError, AttributeError):
        scripts = json.loads(manifest).get("scripts") or {}
    names = [name for name in ("typecheck", "type-check", "lint", "build", "test") if name in scripts]
    checks = [f"{manager} run {name}" for name in names if "no test specified" not in str(scripts[name])]
    return Toolchain([install], checks, [manager])


def _pip_setup(root: Path, project: str, needs_pytest: bool) -> list[str]:
    wanted = [f"-r {path.name}" for path in sorted(root.glob("requirements*.txt"))]
    if "[project]" in project or (root / "setup.py").exists():
        extras = re.search(r"^\[project\.optional-dependencies\](.*?)(?:^\[|\Z)", project, re.S | re.M)
        names = re.findall(r"^(dev|tests?|testing|lint)\s*=", extras[1] if extras else "", re.M)
        wanted.append(f"-e '.[{','.join(names)}]'" if names else "-e .")
    wanted += ["pytest"] if needs_pytest else []
    return ["python3 -m venv .venv", f".venv/bin/pip install -q {' '.join(wanted)}"] if wanted else []


def _python(root: Path, top: Path) -> Toolchain | None:
    project = text_of(root / "pyproject.toml")
    others = [*root.glob("requirements*.txt"), root / "setup.py", root / "setup.cfg", root / "pytest.ini"]
    tests = [
        path
        for pattern in ("test_*.py", "test*/test_*.py", "test*/*/test_*.py")
        for path in root.glob(pattern)
    ]
    declared = project + "".join(map(text_of, others))
    if not (declared or tests):
        return None
    samples = [text_of(path) for path in tests[:20]]
    pytest = "pytest" in declared or any("unittest" not in text or "pytest" in text for text in samples)
    tools = {"ruff": "ruff check .", "mypy": "mypy ."}
    mentioned = re.sub(r"^\[tool\..*", "", declared, flags=re.M)
    checks = [command for tool, command in tools.items() if f"[tool.{tool}" in project and tool in mentioned]
    if pytest:
        checks.append("python -m pytest -q")
    elif tests:
        folder = (*tests[0].parent.relative_to(root).parts, ".")[0]
        checks.append(f"python3 -m unittest discover -s {shlex.quote(folder)}")
    if (root / "uv.lock").exists() or (top / "uv.lock").exists():
        return Toolchain(
            ["uv sync --frozen --all-extras"], [f"uv run --no-sync {c}" for c in checks], ["uv", "pip"]
        )
    if (root / "poetry.lock").exists():
        install = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
        return Toolchain([install], [f"poetry run {check}" for check in checks], ["pip"])
    return Toolchain(_pip_setup(root, project, pytest), checks, ["pip"])


def _go(root: Path, top: Path) -> Toolchain | None:
    found = Toolchain(["go mod download"], ["go vet ./...", "go test ./..."], ["go"])
    return found if (root / "go.mod").exists() else None


def _rust(root: Path, top: Path) -> Toolchain | None:
    return Toolchain(["cargo fetch"], ["cargo test"], ["cargo"]) if (root / "Cargo.toml").exists() else None


def detect(root: Path, top: Path) -> Toolchain:
    found = Toolchain()
    for toolchain in filter(None, (look(root, top) for look in (_node, _python, _go, _rust))):
        found.setup += toolchain.setup
        found.checks += toolchain.checks
        found.managers += toolchain.managers
    targets = re.findall(r"^(lint|check|test)\s*:(?!=)", text_of(root / "Makefile"), re.M)
    if not found.checks and shutil.which("make"):
        found.checks = [f"make {target}" for target in dict.fromkeys(targets)]
    if (top / ".pre-commit-config.yaml").exists() and shutil.which("pre-commit"):
        found.setup.append("pre-commit install-hooks")
    return found


def commit_subject(top: Path) -> str | None:
    """A subject that passes Conventional Commits, where the project enforces them."""
    configured = [*top.glob("commitlint.config.*"), *top.glob(".commitlintrc*")]
    mentions = text_of(top / "package.json") + text_of(top / ".pre-commit-config.yaml")
    enforced = configured or re.search(r"commitlint|conventional-pre-commit|commitizen", mentions)
    return _CONVENTIONAL_SUBJECT if enforced else None
