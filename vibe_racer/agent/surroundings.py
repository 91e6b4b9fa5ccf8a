"""The guard's policy, the sandbox and the variables for whatever runs at a site."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.agent import binary, sandbox_settings, user_settings
from vibe_racer.agent.launch import Launch
from vibe_racer.agent.project_settings import ProjectSettings
from vibe_racer.agent.user_settings import Restrictions
from vibe_racer.git import public_view, stand_in
from vibe_racer.guard.policy import Policy, Rights
from vibe_racer.processes import reaper
from vibe_racer.processes.environment import trusted, trusted_entries
from vibe_racer.sandbox import placeholders, rules, start_script
from vibe_racer.sandbox.policy import SandboxPolicy
from vibe_racer.sandbox.site import Site
from vibe_racer.toolchains import environment

# They can hold a login. The sandbox's git gets what is public of them in a file.
_GIT_SETTINGS = ("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_CONFIG_PARAMETERS")


def _long_output(site: Site) -> Path:
    """The binary keeps long tool output here, and tells the agent to read it."""
    return binary.config_dir() / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(site.cwd))


def policy_for(site: Site, rights: Rights, more_tools: tuple[str, ...] = ()) -> Policy:
    """What the guard's hook allows."""
    on_path = [Path(entry).resolve() for entry in trusted_entries(site.search_path, rules.written(site))]
    return Policy(
        writes=rights.writes,
        tools=(*rights.tools, *more_tools),
        worktree=site.tree,
        cwd=site.cwd,
        plan_folder=site.plan_folder,
        scratch=site.scratch,
        home=Path.home().resolve(),
        private=rules.private_folders(site),
        readable=(
            site.readonly_dir,
            _long_output(site),
            *(folder for folder in on_path if folder.name.endswith(("bin", "shims"))),
            *(path.resolve() for path in rules.allowed_reads(site)),
        ),
        writable=rules.allowed_writes(site),
        credentials=rules.logins(),
        trust_mcp=site.settings.trust_project_settings,
        public_files=rules.public_files(site),
    )


def dotenv_rules(policy: Policy) -> list[str]:
    """These filter what Grep and Glob return from a folder, which the hook does not see."""
    found = ["Read(**/.env*)", *(f"Read(!**/.env*.{ending})" for ending in secrets.TEMPLATE_ENDINGS)]
    for path in policy.public_files:
        name = os.path.relpath(path, policy.cwd)
        if re.fullmatch(r"[\w./@+-]+", name):  # anything else has a meaning in a rule
            found.append(f"Read(!/{name})")
    return found


def inherited() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not binary.is_ours(name)}


def git_excludes(site: Site) -> dict[str, str]:
    """For a command that is not confined. The sandbox's git has this in its configuration."""
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_CONFIG_COUNT": str(count + 1),
        f"GIT_CONFIG_KEY_{count}": "core.excludesFile",
        f"GIT_CONFIG_VALUE_{count}": str(site.readonly_dir / "excludes-in-sandbox"),
    }


def new_tag(site: Site) -> str:
    return f"{site.tag}-{os.urandom(4).hex()}"


@contextmanager
def for_session(site: Site, policy: Policy, project: ProjectSettings) -> Iterator[Launch]:
    own = binary.settings()
    # The binary's own limits would end a test suite after two minutes, or ten at the most.
    milliseconds = str(int(min(site.settings.limits.command_minutes * 60_000, 2**31 - 1)))
    patience = {"BASH_DEFAULT_TIMEOUT_MS": milliseconds, "BASH_MAX_TIMEOUT_MS": milliseconds}
    given = patience | inherited() | user_settings.variables(own) | user_settings.variables(project.settings)
    denied = user_settings.restrictions([(own, binary.config_dir()), (project.settings, site.cwd)], site.cwd)
    settings = {
        **user_settings.login_and_model(own, site.project_root),
        **user_settings.login_and_model(project.settings, project.folder),
        "permissions": {"deny": list(denied.rules)},
        "hooks": project.hooks,
    }
    with _base_launch(site, given) as launch:
        launch = replace(launch, claude_settings=launch.claude_settings | settings)
        if "Bash" not in policy.tools or not site.settings.sandbox.enabled:
            script = launch.start_script + start_script.exports(git_excludes(site))
            yield replace(launch, start_script=script)
            return
        _long_output(site).mkdir(parents=True, exist_ok=True)
        # The agent is told to search with `rg`, and the binary is one when it is called so.
        (launch.shared / "fallback").mkdir()
        (launch.shared / "fallback/rg").symlink_to(binary.path().resolve())
        also_opened = [_long_output(site), binary.path().resolve()]
        try:
            put_placeholders(site)
            with placeholders.none_left_in(site.user_checkout):
                yield _confine(site, launch, denied, also_opened, is_session=True)
        finally:
            for folder in {site.cwd, site.tree}:
                placeholders.remove(folder)


def put_placeholders(site: Site) -> None:
    if sys.platform == "linux":
        for folder in {site.cwd, site.tree}:
            placeholders.put(folder)


@contextmanager
def for_commands(site: Site) -> Iterator[Launch]:
    """For the project's own commands, confined."""
    denied = user_settings.restrictions([(binary.settings(), binary.config_dir())], site.cwd)
    denied = replace(denied, spared=tuple(site.cwd / name for name in site.settings.copies))
    with _base_launch(site, inherited()) as launch:
        yield _confine(site, launch, denied, [], is_session=False)


@contextmanager
def _base_launch(site: Site, given: Mapping[str, str]) -> Iterator[Launch]:
    """A launch without a sandbox, and the folders that last as long as it does."""
    site.scratch.mkdir(exist_ok=True)
    given = {**given, "PATH": site.search_path}
    outside = trusted(given, rules.written(site))
    # Commands get back what the binary must not have.
    inside = {name: value for name, value in given.items() if outside.get(name) != value}
    inside |= environment.for_worktree(site.user_checkout, site.tree, site.cwd, site.search_path)
    # The binary would move TMPDIR out of the scratch folder when that is long, as it always is on macOS.
    inside["TMPDIR"] = str(site.scratch)
    tag = new_tag(site)
    with (
        _first_free(site.private_dir / "session") as private,
        _first_free(site.scratch) as shared,
    ):
        _clear(_git_draft(site, shared))  # its name can be foreseen, in a folder that commands write
        try:
            yield Launch(
                variables=outside,
                start_script=reaper.mark(tag, shared) + start_script.exports(inside),
                sandbox=None,
                claude_settings={"sandbox": sandbox_settings.OFF},
                scratch=site.scratch,
                private=private,
                shared=shared,
                tag=tag,
            )
        finally:
            _clear(_git_draft(site, shared))


@contextmanager
def _first_free(stem: Path) -> Iterator[Path]:
    """A temporary folder whose name repeats, or a resumed session would be sent its sandbox anew."""
    for number in count():
        folder = stem.with_name(f"{stem.name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
            break
    try:
        yield folder
    finally:
        _clear(folder)


def _clear(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):  # a link or a file
        path.unlink()


def _git_draft(site: Site, shared: Path) -> Path:
    return site.scratch / f"git-{shared.name}"


def _confine(
    site: Site, launch: Launch, denied: Restrictions, also_opened: Sequence[Path], *, is_session: bool
) -> Launch:
    variables = {
        name: value for name, value in launch.variables.items() if not name.startswith(_GIT_SETTINGS)
    }
    configuration = public_view.read_configuration(site.git_dir)
    seen = variables | user_settings.managed_variables()  # the binary adds these by itself
    policy = rules.for_site(
        site, configuration, seen, also_opened=[launch.shared, *also_opened], is_session=is_session
    )
    programs = launch.shared / "bin"
    inside = environment.caches(site.scratch / "cache") | stand_in.install(
        programs,
        configuration,
        draft=_git_draft(site, launch.shared),
        tree=site.tree,
        git_dir=site.git_dir,
        common_dir=site.common_dir,
        excludes=site.readonly_dir / "excludes-in-sandbox",
        left_alone=site.plan_folder / "state.yml" if is_session else site.plan_folder,
    )
    if sys.platform != "linux":  # there the closed home folder is no throwaway that takes a cache
        inside["XDG_CACHE_HOME"] = str(site.scratch / "cache")
    script = launch.start_script + start_script.exports(inside)
    script += environment.own_pre_commit_store(site.scratch / "cache")
    script += start_script.around_path(programs, launch.shared / "fallback")
    launch = replace(launch, variables=variables, start_script=script)
    return under(policy, launch, denied, is_session=is_session)


def under(policy: SandboxPolicy, launch: Launch, denied: Restrictions, *, is_session: bool) -> Launch:
    """The same launch, with its commands confined by `policy`."""
    if not is_session:
        # The binary lets commands write its working folder, and runs git there without the sandbox.
        launch.empty_folder.mkdir()
        policy = replace(policy, read_only=(*policy.read_only, launch.empty_folder))
    translated = sandbox_settings.translate(policy, denied, launch.shared)
    return replace(
        launch,
        sandbox=policy,
        claude_settings=launch.claude_settings | {"sandbox": translated},
        start_script=start_script.under(policy, launch.write("closed", "")) + launch.start_script,
    )
