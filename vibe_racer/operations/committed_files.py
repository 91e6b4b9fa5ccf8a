"""The files of a commit that detection reads, whatever the checkout has or lacks."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from vibe_racer.git import peek
from vibe_racer.toolchains.detection.project_files import ProjectFiles

# Detection looks no deeper, so a large repository costs little more than a small one.
_MAX_DEPTH = 4
_CI_FOLDERS = (".github", ".circleci")
_SETTINGS = re.compile(r"[^.]+|\..+|.+\.(?:py|toml|ya?ml|json|ini|cfg|txt|in|lock)")
_READ_IN_FOLDERS = re.compile(r".*(?:test|settings).*\.py|.*req.*\.(?:txt|in)")


def _is_read(path: PurePosixPath, prefix: PurePosixPath) -> bool:
    """Of any other file, only the name counts."""
    if prefix.is_relative_to(path.parent) or path.parts[0] in _CI_FOLDERS:
        return bool(_SETTINGS.fullmatch(path.name))
    return bool(_READ_IN_FOLDERS.fullmatch(str(path)))


def _is_in_view(path: PurePosixPath, prefix: PurePosixPath) -> bool:
    if ".." in path.parts or path.is_absolute():
        return False
    if prefix.is_relative_to(path.parent) or path.parts[0] in _CI_FOLDERS:
        return True
    return path.is_relative_to(prefix) and len(path.parts) - len(prefix.parts) <= _MAX_DEPTH


@contextmanager
def copy_of(commit: str, root: Path, top: Path) -> Iterator[ProjectFiles]:
    """A temporary copy. It is made from git's objects, so no filter runs and it holds no link."""
    prefix = PurePosixPath(root.relative_to(top))
    is_file = {PurePosixPath(name): is_one for name, is_one in peek.entries_of(top, commit).items()}
    paths = [path for path in is_file if _is_in_view(path, prefix)]
    read = [path for path in paths if is_file[path] and _is_read(path, prefix)]
    blobs = peek.read_blobs(top, [f"{commit}:{path}" for path in read], follow_links=True)
    contents = dict(zip(read, blobs, strict=True))
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name)
        for path in paths:
            with suppress(OSError):  # a name that this file system cannot hold is no evidence
                if is_file[path]:
                    (copy / path).write_bytes(contents.get(path) or b"")
                else:
                    (copy / path).mkdir()
        yield ProjectFiles(copy / prefix, copy)
