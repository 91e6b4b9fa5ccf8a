import json
from pathlib import Path

import click

from vibe_racer import files, secrets, settings
from vibe_racer.cli import output
from vibe_racer.git import peek
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.project import Project
from vibe_racer.toolchains import detect, registries

_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml")


def _entries(key: str, values: list[str], comment: str) -> list[str]:
    return [
        f"  # {comment}",
        f"  {key}:" + ("" if values else " []"),
        *(f"    - {json.dumps(value)}" for value in values),
    ]


def nearest_project() -> Project:
    """In a monorepo, the closest folder with a manifest."""
    found = projects.find(output.START)
    inside = [folder for folder in (output.START, *output.START.parents) if folder.is_relative_to(found.top)]
    with_manifest = (folder for folder in inside if any((folder / name).exists() for name in _MANIFESTS))
    root: Path = found.root if found.is_set_up else next(with_manifest, found.top)
    return Project(root, found.top, found.common_dir)


def set_up(project: Project) -> None:
    toolchain, subject = detect.detect(project.root, project.top), detect.commit_subject(project.top)
    hosts, base = (
        registries.hosts(project.root, project.top, toolchain.managers),
        peek.detect_base(project.top),
    )
    lines = [
        "# vibe-racer's settings for this project. Every key is optional.",
        f"base_branch: {json.dumps(base, ensure_ascii=False)}",
        *([f"commit_subject: {json.dumps(subject)}"] if subject else []),
        "commands:",
        *_entries("setup", toolchain.setup, "Run once in each task's new worktree."),
        *_entries(
            "validate",
            toolchain.checks,
            "Run by the pipeline itself. Work counts as done only when these pass.",
        ),
        "copy: []  # ignored files that a worktree needs, such as .env.test",
        "limits:",
        "  task_usd: 100",
        "sandbox:",
        *_entries("allow_hosts", hosts, "The only hosts that an agent's commands can reach."),
    ]
    files.write_text(project.root / settings.FILE, secrets.mask("\n".join(lines)) + "\n")
    output.say(f"Wrote {output.near(project.root / settings.FILE)}", "green")
    for name, values in (
        ("Base", [base]),
        ("Setup", toolchain.setup),
        ("Checks", toolchain.checks),
        ("Hosts", hosts),
    ):
        output.say(f"  {name + ':':8}{'; '.join(values) or 'none found'}")
    if not toolchain.checks:
        output.say(
            "Add your test command under `commands.validate`. Without one, nothing is verified.", "yellow"
        )


@click.command()
def command() -> None:
    """Set this project up: find its base branch, its commands and its package registries.

    \b
    Example:
      vibe-racer init
    """
    project = nearest_project()
    if project.is_set_up:
        project.settings  # noqa: B018 - reports a mistake in them
        output.say(f"{output.near(project.root / settings.FILE)} exists already, and is left as it is.")
    else:
        set_up(project)
    project.remember()
    output.say('Next: vibe-racer new "TITLE" -d "what you want"')
