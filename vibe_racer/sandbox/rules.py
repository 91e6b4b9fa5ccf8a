"""The one policy for sessions, checks and commit hooks, worked out for a site."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.git import public_view
from vibe_racer.guard import credentials
from vibe_racer.guard.paths import within
from vibe_racer.home import home
from vibe_racer.processes import environment
from vibe_racer.sandbox import machine, tools
from vibe_racer.sandbox.placeholders import PLACEHOLDERS
from vibe_racer.sandbox.policy import SandboxPolicy, is_closed, shortest
from vibe_racer.sandbox.site import Site
from vibe_racer.toolchains.environment import installed_editable

_MAX_STATE_FILES = 20
_MAX_DISGUISED_BYTES = 1 << 20
_SET_BY_THE_SANDBOX = re.compile(r"(?:(?:docker_)?https?|all|ftp|grpc|rsync)_proxy", re.I)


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
    folders = (*machine.personal_folders(), Path.home().resolve(), home())
    return tuple(folder for folder in folders if folder != Path("/"))  # the home of some containers' users


def for_site(
    site: Site,
    git_configuration: list[public_view.Configured],
    variables: Mapping[str, str],
    *,
    also_opened: Sequence[Path],
    is_session: bool,
) -> SandboxPolicy:
    """A session's policy differs from that of the project's own commands in that it cannot read `copy`."""
    closed = (*closed_by_default(), *private_folders(site))
    writable = set(_existing(written(site)))
    needed = tools.on_path(site.search_path, closed, written(site))
    named = _named_places(site, git_configuration)
    public = _public(site, is_session)

    git_files = public_view.files_to_inspect(git_configuration, site.common_dir)
    git_files |= {path.resolve() for path in site.common_dir.glob("config*")}  # an editor's backup too
    secret = {*logins(), *needed.logins(), *filter(credentials.holds_login, git_files)}
    secret |= {*machine.sockets(variables), *_secret_copies(site)}
    secret.add(site.common_dir / "logs")  # they quote each URL that was pulled from, with its login
    secret -= set(public)
    disguised = _to_disguise(site, secret, public)

    wanted = [*needed.places, *machine.system_folders_among_them(), *(path.resolve() for path in named)]
    opened = {path for path in wanted if not within(path, *secret)}
    opened |= {site.common_dir, site.readonly_dir, *also_opened}
    fewest_closed, fewest_opened = shortest(_existing(closed), opened | writable)

    links = dict(needed.links)
    for path in named:
        links |= machine.links_on_the_way(path)
    # At each start, Python 3.15 prints a line for a folder that a `.pth` file names and that it cannot see.
    editable = installed_editable(site.user_checkout, site.search_path)
    is_hidden = partial(is_closed, closed=set(closed), opened=opened | writable)
    return SandboxPolicy(
        closed=tuple(fewest_closed),
        opened=tuple(path for path in fewest_opened if path not in writable),
        writable=tuple(sorted(writable)),
        read_only=tuple(_existing(_read_only(site, is_session))),
        secret=tuple(_existing(secret - set(disguised))),
        secret_patterns=_dotenv_patterns(site, opened),
        public_patterns=tuple(f"{site.tree}/**/.env*.{ending}" for ending in secrets.TEMPLATE_ENDINGS),
        public_files=tuple(public),
        disguised=tuple(disguised),
        links={link: to for link, to in links.items() if is_hidden(link)},
        expected=tuple(filter(is_hidden, editable)),
        hosts=tuple(site.settings.sandbox.allow_hosts),
        loopback=site.settings.sandbox.allow_loopback,
        withheld_variables=_withheld(variables),
    )


def _named_places(site: Site, git_configuration: list[public_view.Configured]) -> list[Path]:
    """What the settings and git's configuration ask for."""
    places = [
        *allowed_reads(site),
        *public_view.borrowed_folders(git_configuration, site.common_dir, site.user_checkout),
        *public_view.hook_places(git_configuration, site.common_dir, site.user_checkout),
    ]
    return [path for path in _existing(places) if not environment.leads_through(path, written(site))]


def _public(site: Site, is_session: bool) -> list[Path]:
    paths = list(public_files(site))
    for top in (site.tree, site.cwd):
        paths += [path for path in top.glob(".env*") if path.is_dir()]  # a virtualenv
    if not is_session:
        paths += [site.cwd / name for name in site.settings.copies]
    return _plain_files(paths)


def _to_disguise(site: Site, secret: set[Path], public: list[Path]) -> list[Path]:
    if sys.platform != "linux":  # elsewhere a closed file is still a plain file
        return []
    at_the_top = [*site.cwd.glob(".env*"), *site.tree.glob(".env*")]
    paths = [path for path in at_the_top if secrets.is_dotenv(path.name)]
    paths += [path for path in secret if within(path, site.tree)]
    return [path for path in _plain_files(paths) if path not in public and _is_text(path)]


def _withheld(variables: Mapping[str, str]) -> tuple[str, ...]:
    def is_secret(name: str, value: str) -> bool:
        if name.lower().endswith("_proxy") and not _SET_BY_THE_SANDBOX.fullmatch(name):
            return "@" in value
        return secrets.is_secret_variable(name, value)

    return tuple(sorted(name for name, value in variables.items() if is_secret(name, value)))


def _dotenv_patterns(site: Site, opened: set[Path]) -> tuple[str, ...]:
    if site.user_checkout in opened:
        return (f"{site.tree}/**/.env*", f"{site.user_checkout}/**/.env*")
    return (f"{site.tree}/**/.env*",)


def _secret_copies(site: Site) -> list[Path]:
    names = filter(secrets.is_secret_file, site.settings.copies)
    return [root / name for name in names for root in (site.project_root, site.cwd)]


def _read_only(site: Site, is_session: bool) -> list[Path]:
    # Each path is a mount for every command. The check after the session covers the states left out.
    states = sorted(site.plan_folder.parent.glob("*/state.yml"))[-_MAX_STATE_FILES:]
    paths = [site.common_dir, site.tree / ".git", *site.submodules, site.plan_folder / "state.yml", *states]
    if is_session:  # as a whole, or the binary mounts a placeholder for each name that it protects in there
        paths += _plain_files([site.cwd / ".claude"])
    else:  # for a session, the binary protects these by itself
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
    except UnicodeDecodeError, OSError:
        return False
