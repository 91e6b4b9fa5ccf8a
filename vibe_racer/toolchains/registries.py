"""The hosts that a project's packages come from: its lock files, and what its package managers report."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vibe_racer.processes import bounded, environment
from vibe_racer.toolchains.detect import text_of
from vibe_racer.toolchains.detection.project_files import ProjectFiles

_LOCKS = """
    package-lock.json yarn.lock pnpm-lock.yaml uv.lock poetry.lock Pipfile.lock Cargo.lock requirements*.txt
""".split()  # noqa: SIM905
# Only the lines that say where to download: a lock file also holds home pages and funding links.
_DOWNLOAD = re.compile(r"resolved|tarball|registry|index|^\s*source\b|url\s*=|find-links")
_HOST = re.compile(r"https?://(?:[^/\s@]*@)?([A-Za-z0-9][A-Za-z0-9.-]*[A-Za-z0-9])")
_QUESTIONS = {
    "npm": "npm config get registry",
    "pnpm": "pnpm config get registry",
    "yarn": "yarn config get registry || yarn config get npmRegistryServer",
    "bun": "npm config get registry",
    "uv": 'echo "$UV_DEFAULT_INDEX $UV_INDEX $UV_INDEX_URL"',
    # pip prints its effective index as the option's default, and keeps its download host in a model.
    "pip": "COLUMNS=500 python3 -m pip install --help | grep -A3 -e '-i, --index-url'; "
    "python3 -m pip config list | grep index-url; "
    "python3 -c 'from pip._internal.models.index import PyPI as p; "
    'print("https://" + p.file_storage_domain)\'',
    "go": "go env GOPROXY",
    "cargo": 'cat "${CARGO_HOME:-$HOME/.cargo}"/registry/index/*/config.json',
}
# Where a manager is not installed yet, its own settings may still name the registry.
_NPM_SETTINGS = (
    'echo "$npm_config_registry $NPM_CONFIG_REGISTRY"; grep -hs "^[^#;]*registry *=" .npmrc ~/.npmrc'
)
_SETTINGS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _NPM_SETTINGS),
    "pip": 'echo "$PIP_INDEX_URL"',
    "go": 'echo "$GOPROXY"; grep -hs ^GOPROXY= "${XDG_CONFIG_HOME:-$HOME/.config}/go/env" '
    '"$HOME/Library/Application Support/go/env" "${GOROOT:-/usr/local/go}/go.env"',
}


def _question(manager: str) -> str:
    return f"{{ {_QUESTIONS[manager]}; }} 2>/dev/null || {{ {_SETTINGS.get(manager, 'true')}; true; }}"


def hosts(root: Path, files: ProjectFiles, managers: list[str]) -> list[str]:
    """The lock files come from `files`. Managers are asked in `root`, where ignored settings count too."""
    folders = (files.root, files.top)
    locks = {path for folder in folders for pattern in _LOCKS for path in folder.glob(pattern)}
    lines = [line for path in locks for line in text_of(path).splitlines() if _DOWNLOAD.search(line)]
    env = environment.trusted(os.environ)
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda name: bounded.run(_question(name), 15, str(root), env), set(managers))
        lines += [output.decode(errors="replace") for code, output in answers if code == 0]
    return sorted({host.lower() for line in lines for host in _HOST.findall(line)})
