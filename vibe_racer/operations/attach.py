"""Checking the images and files that a new task is given."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from vibe_racer import secrets
from vibe_racer.errors import Problem
from vibe_racer.text import one_line

MAX_FILES = 20
MAX_BYTES = 10 * 1024 * 1024
_IMAGES = {
    (".png",): rb"\x89PNG\r\n\x1a\n",
    (".jpg", ".jpeg"): rb"\xff\xd8\xff",
    (".gif",): rb"GIF8[79]a",
    (".webp",): rb"RIFF[\s\S]{4}WEBP",
}


@dataclass(frozen=True)
class Upload:
    name: str
    """As the user gave it. Only its last part is used, and made plain."""
    content: bytes


def _require_few(count: int) -> None:
    if count > MAX_FILES:
        raise Problem(f"A task can have {MAX_FILES} attachments, and this one has {count}.")


def read(paths: Sequence[Path]) -> list[Upload]:
    _require_few(len(paths))
    uploads = []
    for path in paths:
        if secrets.is_secret_file(path.resolve().name):  # also behind a link with a harmless name
            raise Problem(f"{path} is a file of secrets by its name, and cannot be attached.")
        try:
            with path.open("rb") as file:
                uploads.append(Upload(str(path), file.read(MAX_BYTES + 1)))
        except OSError as error:
            raise Problem(f"Cannot attach {path}: {error.strerror}.") from None
    return uploads


def _require_no_secret(upload: Upload, shown: str) -> None:
    text = upload.content.decode("latin-1").replace("\0", "")  # so that UTF-16 is read too
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > 20 and secrets.ALLOW_MARKER not in line:
            for _, kind in secrets.find(line):
                raise Problem(
                    f"{shown}:{number}: holds a secret ({kind}), which the model would read. "
                    f"Take it out or, if it is none, put `{secrets.ALLOW_MARKER}` on that line."
                )


def _ending(upload: Upload, shown: str, given: str) -> str:
    """Claude tells an image by its name, and the API refuses one that is not what its name says."""
    for endings, signature in _IMAGES.items():
        if re.match(signature, upload.content):
            return given if given in endings else endings[0]
    if any(given in endings for endings in _IMAGES):
        raise Problem(f"{shown} is named like an image, but is no PNG, JPEG, GIF or WebP file.")
    return given


def checked(uploads: Iterable[Upload]) -> dict[str, bytes]:
    """The contents by plain, distinct names. Raises for a file that cannot be attached."""
    uploads = list(uploads)
    _require_few(len(uploads))
    contents: dict[str, bytes] = {}
    for upload in uploads:
        shown = one_line(upload.name)
        given = PurePosixPath(upload.name.replace("\\", "/")).name
        if not upload.content:
            raise Problem(f"{shown} is empty.")
        if len(upload.content) > MAX_BYTES:
            raise Problem(f"{shown} is larger than an attachment's limit of 10 MB.")
        if secrets.is_secret_file(given):
            raise Problem(f"{shown} is a file of secrets by its name, and cannot be attached.")
        _require_no_secret(upload, shown)
        plain = PurePosixPath(re.sub(r"[^\w.-]+", "-", given).strip(".-") or "file")
        stem = plain.stem[:50]
        ending = _ending(upload, shown, plain.suffix.lower()[:10])
        name = stem + ending
        copies = 1
        while name.casefold() in map(str.casefold, contents):
            copies += 1
            name = f"{stem}-{copies}{ending}"
        contents[name] = upload.content
    return contents
