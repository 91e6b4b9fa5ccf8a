"""The variables that make a project's tools work on the task's tree, apart from the user's caches."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from shlex import quote

_CACHES = """
    npm_config_cache YARN_CACHE_FOLDER BUN_INSTALL_CACHE_DIR PIP_CACHE_DIR UV_CACHE_DIR
    POETRY_CACHE_DIR GOCACHE
""".split()  # noqa: SIM905


def caches(folder: Path) -> dict[str, str]:
    """The task's own caches. An agent that could write the user's could plant code in them."""
    return {name: str(folder / name.lower()) for name in _CACHES}


def without_hard_links(throwaway: Path) -> dict[str, str]:
    """Installers link files from the user's cache, so a later write in the tree would change the cache."""
    return {
        "UV_LINK_MODE": "copy",
        "npm_config_package_import_method": "clone-or-copy",
        "pnpm_config_package_import_method": "clone-or-copy",
        "YARN_NM_MODE": "classic",
        "CONDA_ALWAYS_COPY": "true",
        "MAMBA_ALWAYS_COPY": "true",
        "BUN_INSTALL_CACHE_DIR": str(throwaway / "bun"),  # Bun has no variable for the way it links
    }


def pre_commit_store() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("PRE_COMMIT_HOME") or Path(cache, "pre-commit")).resolve()


def own_pre_commit_store(folder: Path) -> str:
    """Shell lines. pre-commit must write its store, and a copy of the index finds the user's hooks."""
    index = quote(str(pre_commit_store() / "db.db"))
    own = quote(str(folder / "pre-commit"))
    lines = f"export PRE_COMMIT_HOME={own}\n"
    if (pre_commit_store() / "db.db").exists():
        lines += f"[ {own}/db.db -nt {index} ] || {{ mkdir -p {own} && cp {index} {own}; }} 2>/dev/null\n"
    return lines


def package_folders(search_path: str) -> Iterator[Path]:
    """Where the active Python's packages may be installed."""
    if not (python := shutil.which("python", path=search_path) or shutil.which("python3", path=search_path)):
        return
    prefix = Path(python).parent.parent
    prefixes = [prefix]
    if not (prefix / "pyvenv.cfg").exists():
        prefixes += [Path.home() / ".local", *prefix.glob("versions/*")]  # `pip --user`, and pyenv
    for each in prefixes:
        yield from each.glob("lib/python*/site-packages")


def _editable_paths(search_path: str) -> Iterator[Path]:
    """Where the active Python finds packages that were installed editable."""
    for packages in package_folders(search_path):
        for record in packages.glob("*.pth"):
            yield from (
                Path(line) for line in record.read_text(errors="replace").splitlines() if line[:1] == "/"
            )
        for finder in packages.glob("_*editable*.py"):
            yield from (
                Path(path).parent for path in re.findall(r"'(/[^']+)'", finder.read_text(errors="replace"))
            )


def installed_editable(checkout: Path, search_path: str) -> list[Path]:
    """The folders of the checkout that the active Python imports from."""
    return [path for path in _editable_paths(search_path) if path.resolve().is_relative_to(checkout)]


def for_worktree(checkout: Path, worktree: Path, cwd: Path, search_path: str) -> dict[str, str]:
    """With the user's virtualenv active, `import app` would otherwise test the checkout."""

    def moved(path: Path) -> str:
        real = path.resolve()
        return str(worktree / real.relative_to(checkout) if real.is_relative_to(checkout) else path)

    editable = installed_editable(checkout, search_path)
    inherited = [Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    imports = [moved(path) if path.is_absolute() else str(path) for path in (*editable, *inherited)]
    variables = {"PATH": search_path, "PYTHONPATH": os.pathsep.join(dict.fromkeys(imports))}
    if own := next((at / ".venv" for at in (cwd, worktree) if (at / ".venv/bin").is_dir()), None):
        variables |= {"PATH": f"{own}/bin{os.pathsep}{search_path}", "VIRTUAL_ENV": str(own)}
    return {name: value for name, value in variables.items() if value}
