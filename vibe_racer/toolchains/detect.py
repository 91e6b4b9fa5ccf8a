"""The set-up and the checks of a project. The evidence is its CI, then its task runner, then its tools."""

import re
import shutil
from pathlib import Path

from vibe_racer.toolchains.detection import (
    conventional,
    node,
    only_in_ci,
    python,
    recipes,
    scripts,
    workflows,
)
from vibe_racer.toolchains.detection.found import Check, Toolchain
from vibe_racer.toolchains.detection.project_files import ProjectFiles
from vibe_racer.toolchains.detection.project_files import text_of as text_of
from vibe_racer.toolchains.detection.scripts import Words

_CONVENTIONAL_SUBJECT = "chore: task {number}, {what}"
_READMES = ("README.md", "README.*", "[Rr]eadme.*", "README", ".github/README.md")


def is_a_project(folder: Path) -> bool:
    return ProjectFiles(folder, folder).has(*node.MARKERS, *python.MARKERS, *conventional.MARKERS)


def _add_recipes(found: Toolchain, files: ProjectFiles, ci: list[Words], *, comes_first: bool) -> None:
    """Make's or just's targets: as the checks, or as one more way to run the tests."""
    for runner in recipes.read(files):
        in_ci = runner.called_by(ci)
        fit = []
        for target in ("lint", *recipes.TEST_TARGETS):
            if target in runner.rules and any(map(scripts.rewrites, runner.commands(target))):
                found.left_out[f"{runner.program} {target}"] = scripts.REWRITES
            elif target in runner.rules:
                fit.append(target)
        if not found.checks and "lint" in fit and ("lint" in in_ci or not in_ci):
            found.add("lint", f"{runner.program} lint")
        targets = sorted((target for target in fit if target != "lint"), key=lambda name: name not in in_ci)
        if not targets:
            continue
        line = f"{runner.program} {targets[0]}"
        tests = [check for check in found.checks if check.role == "tests"]
        if not tests:
            found.add("tests", line)
        elif len(tests) == 1 and comes_first and targets[0] in in_ci:
            tests[0].ways.insert(0, line)
        elif len(tests) == 1:
            tests[0].ways.append(line)


def detect(root: Path, top: Path) -> Toolchain:
    files = ProjectFiles(root, top)
    ci = workflows.commands(files)
    own = [toolchain for toolchain in (node.detect(files, ci), python.detect(files, ci)) if toolchain]
    toolchains = own + conventional.detect(files, ci)
    # Beside a toolchain with checks, a manifest without any serves only the docs or an editor.
    toolchains = [
        toolchain for toolchain in toolchains if toolchain.checks or toolchain.left_out
    ] or toolchains
    found = Toolchain()
    for toolchain in toolchains:
        found.setup += toolchain.setup
        found.checks += [Check(check.role, list(check.ways)) for check in toolchain.checks]
        found.managers += toolchain.managers
        found.reports += toolchain.reports
        found.left_out |= toolchain.left_out
        found.lints_inside |= toolchain.lints_inside
    _add_recipes(found, files, ci, comes_first=not own)
    found.only_in_ci = only_in_ci.checks(files, ci, found)
    for check in found.checks:
        # Some suites count on a terminal, unless they are told that there is none.
        if check.role == "tests" and not check.ways[0].startswith("CI="):
            check.ways.append(f"CI=true {check.ways[0]}")
    if (top / ".pre-commit-config.yaml").exists() and shutil.which("pre-commit"):
        found.setup.append("pre-commit install-hooks")
    return found


def readme(root: Path) -> str | None:
    return next(iter(ProjectFiles(root, root).names(*_READMES)), None)


def commit_subject(top: Path) -> str | None:
    """A subject that passes Conventional Commits, where the project enforces them."""
    configured = [*top.glob("commitlint.config.*"), *top.glob(".commitlintrc*")]
    mentions = text_of(top / "package.json") + text_of(top / ".pre-commit-config.yaml")
    enforced = configured or re.search(r"commitlint|conventional-pre-commit|commitizen", mentions)
    return _CONVENTIONAL_SUBJECT if enforced else None
