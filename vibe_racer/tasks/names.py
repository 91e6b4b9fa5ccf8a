"""Folder names. A task is known by its folder, never by its title, which people edit."""

import re
import unicodedata

FOLDER = re.compile(r"(\d{4})_.*")


def slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:50].rstrip("-") or "task"
