"""The commands that a project's CI runs on each change: GitHub Actions, GitLab, CircleCI and Travis."""

import posixpath
import re
from collections.abc import Iterator

from vibe_racer.toolchains.detection import scripts
from vibe_racer.toolchains.detection.project_files import ProjectFiles, Table, items, strings, table, yaml_of
from vibe_racer.toolchains.detection.scripts import Words

_ON_EACH_CHANGE = {"push", "pull_request", "merge_group", "workflow_call"}
_OTHER_WORK = re.compile(
    r"release|publish|deploy|bench|fuzz|codeql|autofix|integration|downstream|e2e|nightly|\bdocs?\b|windows",
    re.I,
)
_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.S)
_MAX_VARIANTS = 20


def commands(files: ProjectFiles) -> list[Words]:
    """Those that run in the project's own folder."""
    folder = files.root.relative_to(files.top).as_posix()
    found = list(_github(files, folder))
    if folder == ".":
        found += _other_services(files)
    return [words for script in found for words in scripts.commands_in(script)]


def actions(files: ProjectFiles) -> list[str]:
    """GitHub's, without their versions. Where they run is not known, so a project in a folder has none."""
    steps = (step for _, step in _steps(files)) if files.root == files.top else ()
    return [name.partition("@")[0] for step in steps for name in strings(step.get("uses"))]


def _is_other_work(name: str, triggers: set[str]) -> bool:
    if re.search(r"\b(?:ci|tests?)\b", name):
        return False
    # One workflow may build each pull request, and release from a tag.
    if "pull_request" in triggers and re.search(r"build.*(?:release|publish|deploy)", name):
        return False
    return bool(_OTHER_WORK.search(name))


def _steps(files: ProjectFiles) -> Iterator[tuple[Table, Table]]:
    """Each job's matrix with each of its steps, which has the defaults filled in."""
    for path in sorted(files.top.glob(".github/workflows/*.y*ml")):
        workflow = yaml_of(path)
        triggers = {*table(workflow, "on"), *strings(workflow.get("on"))}
        if _is_other_work(path.stem, triggers) or not triggers & _ON_EACH_CHANGE:
            continue
        for name, job in table(workflow, "jobs").items():
            if _OTHER_WORK.search(name):
                continue
            defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
            for step in map(table, items(table(job).get("steps"))):
                yield table(job, "strategy", "matrix"), defaults | step


def _github(files: ProjectFiles, folder: str) -> Iterator[str]:
    for matrix, step in _steps(files):
        if posixpath.normpath(str(step.get("working-directory", "."))) == folder:
            for script in strings(step.get("run")):
                yield from _variants(script, matrix)


def _variants(script: str, matrix: Table) -> list[str]:
    """The script with each value of the matrix. Any other expression becomes a variable."""
    variants = [script]
    for name in dict.fromkeys(re.findall(r"\$\{\{\s*matrix\.([\w-]+)\s*\}\}", script)):
        included = [table(entry).get(name) for entry in items(matrix.get("include"))]
        if values := strings([*items(matrix.get(name)), *included]):
            place = re.compile(rf"\$\{{\{{\s*matrix\.{re.escape(name)}\s*\}}\}}")
            variants = [value.join(place.split(text)) for text in variants for value in values]
            del variants[_MAX_VARIANTS:]
    return [_EXPRESSION.sub("$EXPRESSION", text) for text in variants]


def _other_services(files: ProjectFiles) -> Iterator[str]:
    travis = yaml_of(files.top / ".travis.yml")
    yield "\n".join(strings(travis.get("install")) + strings(travis.get("script")))
    for name, job in yaml_of(files.top / ".gitlab-ci.yml").items():
        if not _OTHER_WORK.search(name):
            yield "\n".join(strings(table(job).get("before_script")) + strings(table(job).get("script")))
    for name, job in table(yaml_of(files.top / ".circleci/config.yml"), "jobs").items():
        if not _OTHER_WORK.search(name):
            for step in map(table, items(table(job).get("steps"))):
                yield from strings(table(step, "run").get("command") or step.get("run"))
