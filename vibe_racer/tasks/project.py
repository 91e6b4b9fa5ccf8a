"""The project that a command is about, and where its data is kept."""

import os
import zlib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from vibe_racer import files, settings
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.home import home, private_folder
from vibe_racer.settings import Settings
from vibe_racer.tasks.names import slug
from vibe_racer.tasks.records import KnownProject
from vibe_racer.tasks.store import Store

_ID_FILE = "vibe-racer-id"


@dataclass
class Project:
    root: Path
    """Holds `.vibe-racer.yml`. In a monorepo it lies below `top`."""
    top: Path
    common_dir: Path

    @cached_property
    def settings(self) -> Settings:
        return settings.load(self.root)

    @property
    def is_set_up(self) -> bool:
        return (self.root / settings.FILE).exists()

    @cached_property
    def prefix(self) -> Path:
        return self.root.relative_to(self.top)

    @cached_property
    def plans(self) -> Path:
        return self.root / self.settings.plans_dir

    @cached_property
    def plans_in_repo(self) -> str:
        return (self.prefix / self.settings.plans_dir).as_posix()

    def is_in_a_task_folder(self, path: str) -> bool:
        """`path` starts at the top of the repository."""
        return fnmatchcase(path, f"{peek.task_folders(self.plans_in_repo)}/*")

    @cached_property
    def repository_id(self) -> str:
        """Kept in git's folder, so that it moves with the project. A copy gets its own."""
        source = self.common_dir / _ID_FILE
        record = files.read_record(source)
        where = Path(record.get("where", self.common_dir))
        is_copy = where != self.common_dir and files.read_record(where / _ID_FILE) == record
        if not record or where != self.common_dir:
            place = zlib.crc32(f"{self.common_dir} {self.common_dir.stat().st_ino}".encode())
            fresh = f"{slug(self.top.name)[:30]}-{place:08x}"
            record = {"id": fresh if is_copy else record.get("id", fresh), "where": str(self.common_dir)}
            files.write_record(source, **record)
        return str(record["id"])

    @cached_property
    def key(self) -> str:
        return "-".join([self.repository_id, *map(slug, self.prefix.parts)])

    @cached_property
    def worktrees(self) -> Path:
        return home() / "worktrees" / self.key

    @cached_property
    def private(self) -> Path:
        return private_folder("projects") / self.key

    @cached_property
    def archive(self) -> Path:
        return self.private / "landed"

    @cached_property
    def records(self) -> Store:
        return Store(self.private)

    @cached_property
    def base_branch(self) -> str:
        return self.settings.base_branch or peek.detect_base(self.top)

    @property
    def search_path(self) -> str:
        known = self.records.load(KnownProject)
        return known.path if known else os.environ.get("PATH", "")

    def remember(self) -> None:
        """A worker runs the project with the PATH of its last command, and so finds the same tools."""
        known = KnownProject(str(self.root), os.environ.get("PATH", os.defpath))
        if self.records.load(KnownProject) != known:
            self.records.save(known)


def all_known() -> list[Path]:
    """The root of each project that has been used on this machine."""
    records = (Store(folder).load(KnownProject) for folder in (home() / "projects").glob("*/"))
    return [Path(known.root) for known in records if known]


def find(start: Path) -> Project:
    if not start.is_dir():
        raise Problem(f"There is no folder {start}.")
    start = start.resolve()
    checkout = peek.locate(start)
    is_ours = checkout.top.parent.parent == home() / "worktrees"  # `plans/…` is a link into a worktree
    if is_ours and (known := Store(home() / "projects" / checkout.top.parent.name).load(KnownProject)):
        return find(Path(known.root))
    folders = [folder for folder in (start, *start.parents) if folder.is_relative_to(checkout.top)]
    candidates = [Project(folder, checkout.top, checkout.common_dir) for folder in folders]
    if set_up := next((project for project in candidates if project.is_set_up), None):
        return set_up
    # In a monorepo the settings may have gone, and the tasks that had them must still be found.
    with_tasks = (project for project in candidates[:-1] if any(project.worktrees.glob("[0-9]*")))
    return next(with_tasks, candidates[-1])
