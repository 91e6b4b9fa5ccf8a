"""Where the project's instructions may be read from: nowhere that an agent writes or the guard closes."""

import os
from pathlib import Path

from vibe_racer import files, secrets
from vibe_racer.agent import binary, project_settings, surroundings, user_settings
from vibe_racer.git.listing import Listing
from vibe_racer.guard import decide, paths
from vibe_racer.guard.policy import Rights
from vibe_racer.sandbox.site import Site


class Refused(Exception):
    """The file exists, and no session may have it. The message says why."""


def _from_disk(path: Path) -> bytes | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return file.read(files.MAX_BYTES)
    except OSError:
        return None


class Sources:
    """A file of the repository goes by its path in the user's checkout, and comes from the trusted commit."""

    def __init__(self, site: Site) -> None:
        self.top = site.user_checkout
        self.listing = Listing(self.top, site.trusted_commit)
        self._site = site
        settings = [
            (binary.settings(), binary.config_dir()),
            (project_settings.load(site).settings, site.cwd),
        ]
        self._denied = user_settings.restrictions(settings, site.cwd)

    def _in_commit(self, path: Path) -> str | None:
        name = self.listing.resolve(os.path.relpath(path, self.top))
        return name if name in self.listing.paths else None

    def has(self, path: Path) -> bool:
        return self._in_commit(path) is not None or os.path.isfile(path)  # noqa: PTH113 - never raises

    def resolve(self, path: Path) -> Path:
        name = self._in_commit(path)
        return self.top / name if name else Path(os.path.realpath(path))

    def read(self, path: Path, *, is_import: bool) -> str | None:
        """None if there is no such text file."""
        if not self.has(path):
            return None
        real = self.resolve(path)
        self._require_no_secret(path)
        self._require_no_secret(real)
        if name := self._in_commit(path):
            content = self.listing.read([name])[0]
        else:
            if is_import or not self._is_operators_own(path, real):
                self._require_open(real)
            content = _from_disk(real)
        if not content or b"\0" in content:
            return None
        return content[: files.MAX_BYTES].decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def _require_no_secret(self, path: Path) -> None:
        if secrets.is_secret_file(str(path)):
            raise Refused("it may hold secrets")
        in_tree = self._site.tree / os.path.relpath(path, self.top)
        if self._denied.hides(path) or self._denied.hides(in_tree):
            raise Refused("Claude's settings deny reading it")

    def _is_operators_own(self, path: Path, real: Path) -> bool:
        """Such as an uncommitted CLAUDE.md. A link that came with the repository is not theirs."""
        if path.is_relative_to(binary.config_dir()):
            return True
        if os.path.relpath(path, self.top) in self.listing.paths:
            return False
        return real.is_relative_to(self.top) and (real == path or real.suffix == ".md")

    def _require_open(self, real: Path) -> None:
        policy = surroundings.policy_for(self._site, Rights("nothing"))
        if paths.within(real, policy.worktree, policy.scratch, *policy.writable):
            raise Refused("sessions can write it")
        if decide.refusal(policy, "Read", {"file_path": str(real)}, policy.cwd):
            raise Refused("it is neither committed nor opened by `sandbox.allow_read`")
