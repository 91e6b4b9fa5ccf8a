"""How a project names its commits."""

from pathlib import Path

from vibe_racer.git import peek


def recent(top: Path, commit: str) -> list[str]:
    """The subjects of the last few commits that people made."""
    not_ours = ("--invert-grep", "--grep=^vibe-racer: ")
    listed = peek.ask(
        top, "log", "-5", "--no-merges", *not_ours, "--format=%s", "--end-of-options", commit, "--"
    )
    return (listed or "").splitlines()
