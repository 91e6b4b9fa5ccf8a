"""Pointers into an agent's tree that an unconfined command leaves among the user's own files.

`pip install -e .` leaves one in the active virtualenv, and `pre-commit install` in the repository's hooks.
The user's next `python` or `git commit` would follow it, and run an agent's code with their rights.
"""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from vibe_racer import files
from vibe_racer.processes.environment import trusted_entries
from vibe_racer.sandbox import rules
from vibe_racer.sandbox.site import Site
from vibe_racer.toolchains import environment

_EDITABLE_RECORDS = ("*.pth", "*.egg-link", "_*editable*.py", "*.dist-info/direct_url.json")


def _holders(site: Site) -> Iterator[Path]:
    yield from site.common_dir.glob("hooks/*")
    search_path = os.pathsep.join(trusted_entries(site.search_path, rules.written(site)))
    for packages in environment.package_folders(search_path):
        for pattern in _EDITABLE_RECORDS:
            yield from packages.glob(pattern)


def turn_back(site: Site) -> None:
    """Point each at the same place in the user's checkout, as if they had run the command there."""
    tree = re.compile(re.escape(str(site.tree)) + r"(?![\w.-])")
    for path in _holders(site):
        if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK | os.W_OK):
            continue
        try:
            text = path.read_text(encoding="utf-8")
        except UnicodeDecodeError:  # a compiled hook
            continue
        if tree.search(text):
            turned = str(site.user_checkout).join(tree.split(text))
            files.write_text(path, turned, mode=stat.S_IMODE(path.stat().st_mode))
