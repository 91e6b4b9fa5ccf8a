"""The one policy for sessions, checks and commit hooks, worked out for a site."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.git import public_view
from vibe_racer.guard import credentials
from vibe_racer.guard.paths import within
from vibe_racer.guard.sandbox import PLACEHOLDERS
from vibe_racer.home import home
from vibe_racer.processes import environment
from vibe_racer.sandbox import machine, tools
from vibe_racer.sandbox.policy import SandboxPolicy, is_closed, shortest
from vibe_racer.sandbox.site import Site

_MAX_STATE_FILES = 20
_MAX_DISGUISED_BYTES = 1 << 20


def allowed_writes(site: Site) -> tuple[Path, ...]:
    names = site.settings.sandbox.allow_write
    return tuple((site.project_root / Path(name).expanduser()).resolve() for name in names)


def written(site: Site) -> tuple[Path, ...]:
    """Everything that an agent can write at this site."""
    return (site.tree, site.scratch, *allowed_writes(site))


def allowed_reads(site: Site) -> list[Path]:
    """As the settings spell them, without those that an agent could turn into links."""
    paths = [site.project_root / Path(name).expanduser() for name in site.settings.sandbox.allow_read]
    return [path for path in paths if not environment.leads_through(path, written(site))]


def private_folders(site: Site) -> tuple[Path, ...]:
    """Closed even when a setting opens a folder around them."""
    return (site.user_checkout, home(), site.private_dir, site.scratch.parent)


def logins() -> tuple[Path, ...]:
    known = credentials.locations(Path.home().resolve(), os.environ)
    return (*known, home() / "server", home() / "projects")


def public_files(site: Site) -> tuple[Path, ...]:
    """What the base commit holds is no secret, whatever its name."""
    names = public_view.tracked_dotenv_files(site.common_dir, site.trusted_commit)
    return tuple(site.tree / name for name in names)


def closed_by_default() -> tuple[Path, ...]:
    return (*machine.personal_folders(), Path.home().resolve(), home())


def for_site(
    site: Site,
    git_configuration: list[public_view.Configured],
    variables: Mapping[str, str],
    *,
    also_opened: Sequence[Path],
    reads_copies: bool,
) -> SandboxPolicy:
    """With `reads_copies`, as for the project's own commands, the files in `copy` can be read."""
    closed = (*closed_by_default(), *private_folders(site))
    found = tools.on_path(site.search_path, closed, written(site))
    named = [
        *allowed_reads(site),
        *public_view.borrowed_folders(git_configuration, site.common_dir, site.user_checkout),
        *public_view.hook_places(git_configuration, site.common_dir, site.user_checkout),
    ]
    named = [path for path in _existing(named) if not environment.leads_through(path, written(site))]
    links = dict(found.links)
    for path in named:
        links |= machine.links_on_the_way(path)

    git_files = public_view.files_to_inspect(git_configuration, site.common_dir)
    secret = {*logins(), *found.logins(), *filter(credentials.holds_login, git_files)}
    wanted = [*found.places, *machine.system_folders_among_them(), *(path.resolve() for path in named)]
    opened = {path for path in wanted if not within(path, *secret)}
    opened |= {site.common_dir, site.readonly_dir, *also_opened}
    writable = set(_existing(written(site)))
    # A command's own sockets lie where it can write. Every other one is the host's.
    secret |= {path for path in machine.sockets(variables) if not within(path, *writable, *also_opened)}
    secret |= _secret_copies(site, site.project_root)

    public = _plain_files(public_files(site))
    copies = _plain_files(site.cwd / name for name in site.settings.copies)
    disguised = []
    if reads_copies:
        public += copies
    else:
        secret |= _secret_copies(site, site.cwd) - set(public)
    if sys.platform == "linux":
        candidates = {*site.cwd.glob(".env*"), *site.tree.glob(".env*")}
        candidates = {path for path in candidates if secrets.is_dotenv(path.name)}
        candidates |= {path for path in secret if within(path, site.tree)}
        disguised = [path for path in _plain_files(candidates) if path not in public and _is_text(path)]
        secret -= set(disguised)
    # A virtualenv may be named .env.
    public += _plain_files(path for top in {site.tree, site.cwd} for path in top.glob(".env*/"))

    def out_of_view(path: Path) -> bool:
        return is_closed(path, set(closed), opened | writable)

    shortest_closed, shortest_opened = shortest(_existing(closed), opened | writable)
    return SandboxPolicy(
        closed=tuple(shortest_closed),
        opened=tuple(path for path in shortest_opened if path not in writable),
        writable=tuple(sorted(writable)),
        read_only=tuple(_existing(_read_only(site, is_session=not reads_copies))),
        secret=tuple(_existing(secret)),
        secret_patterns=_dotenv_patterns(site, opened),
        public_patterns=tuple(f"{site.tree}/**/.env*.{ending}" for ending in secrets.TEMPLATE_ENDINGS),
        public_files=tuple(public),
        disguised=tuple(disguised),
        links={link: target for link, target in links.items() if out_of_view(link)},
        hosts=tuple(site.settings.sandbox.allow_hosts),
        loopback=site.settings.sandbox.allow_loopback,
        withheld_variables=withheld(variables),
    )


def withheld(variables: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(sorted(name for name, value in variables.items() if secrets.is_secret_variable(name, value)))


def _dotenv_patterns(site: Site, opened: set[Path]) -> tuple[str, ...]:
    if site.user_checkout in opened:
        return (f"{site.tree}/**/.env*", f"{site.user_checkout}/**/.env*")
    return (f"{site.tree}/**/.env*",)


def _secret_copies(site: Site, root: Path) -> set[Path]:
    return {root / name for name in site.settings.copies if secrets.is_secret_file(name)}


def _read_only(site: Site, *, is_session: bool) -> list[Path]:
    # Each path is a mount for every command. The check after the session covers the states left out.
    states = sorted(site.plan_folder.parent.glob("*/state.yml"))[-_MAX_STATE_FILES:]
    paths = [site.common_dir, site.tree / ".git", *site.submodules, site.plan_folder / "state.yml", *states]
    if not is_session:  # for a session, `claude` protects these by itself
        paths += _plain_files(top / name for top in (site.tree, site.cwd) for name in PLACEHOLDERS)
    return paths


def _existing(paths: Iterable[Path]) -> list[Path]:
    """A missing path would be mounted as an unreadable placeholder, which breaks git."""
    return sorted({path for path in paths if os.path.exists(path)})  # noqa: PTH110 - never raises


def _plain_files(paths: Iterable[Path]) -> list[Path]:
    """Those that involve no link. Opening a link that an agent made would open its target."""
    return [path for path in _existing(paths) if path.resolve() == path]


def _is_text(path: Path) -> bool:
    """`claude` can disguise nothing else."""
    if not path.is_file() or not 0 < path.stat().st_size < _MAX_DISGUISED_BYTES:
        return False
    try:
        return "\0" not in path.read_text(encoding="utf-8")
    except (UnicodeDecodeError, OSError):
        return False
