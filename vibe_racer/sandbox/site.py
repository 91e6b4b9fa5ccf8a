"""Where a session or a command works, and what lies around it."""

from dataclasses import dataclass
from pathlib import Path

from vibe_racer.settings import Settings


@dataclass(frozen=True)
class Site:
    """Plain paths, so that the guard and the sandbox need to know nothing of tasks."""

    tree: Path
    """The top of the checkout that is worked in: the task's worktree, or a clean checkout."""
    git_dir: Path
    """git's own folder for that checkout, inside `common_dir`."""
    cwd: Path
    """The project's folder in `tree`. In a monorepo it lies below the top."""
    plan_folder: Path
    """The task's documents in `tree`. A clean checkout may lack it."""
    submodules: tuple[Path, ...]
    user_checkout: Path
    project_root: Path
    """The project's folder in the user's checkout."""
    common_dir: Path
    trusted_commit: str
    """The commit that the task builds on, without anything unmerged that an agent wrote."""
    scratch: Path
    """For temporary files and caches. Sessions and commands can write it."""
    readonly_dir: Path
    """Files of ours that sessions and commands can read, and never change."""
    private_dir: Path
    """Files of ours that they cannot reach at all."""
    search_path: str
    settings: Settings
    tag: str
    """Carried by every process that is started here, so that none is left behind."""
