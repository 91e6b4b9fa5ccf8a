"""The policy, sandbox and variables for whatever runs at a site."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.agent import binary
from vibe_racer.agent.launch import Setting
from vibe_racer.git import stand_in
from vibe_racer.guard import credentials, sandbox
from vibe_racer.guard.policy import Policy, Rights
from vibe_racer.home import home
from vibe_racer.sandbox.site import Site
from vibe_racer.toolchains import environment


def policy_for(site: Site, rights: Rights, more_tools: tuple[str, ...] = ()) -> Policy:
    user = Path.home().resolve()
    site.scratch.mkdir(exist_ok=True)
    # The binary keeps long tool output here, and tells the agent to read it.
    long_output = binary.config_dir() / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(site.cwd))
    tool_folders = [
        Path(entry).resolve() for entry in site.search_path.split(os.pathsep) if entry.startswith("/")
    ]
    return Policy(
        writes=rights.writes,
        tools=(*rights.tools, *more_tools),
        worktree=site.tree,
        cwd=site.cwd,
        plan_folder=site.plan_folder,
        scratch=site.scratch,
        home=user,
        private=(site.user_checkout, home()),
        readable=(
            site.readonly_dir,
            long_output,
            *(folder for folder in tool_folders if folder.name.endswith(("bin", "shims"))),
        ),
        writable=tuple(
            (site.project_root / Path(path).expanduser()).resolve()
            for path in site.settings.sandbox.allow_write
        ),
        credentials=(*credentials.locations(user, os.environ), home() / "server", home() / "projects"),
        trust_mcp=site.settings.trust_project_settings,
    )


def _around(site: Site, for_pipeline: bool) -> sandbox.Surroundings:
    roots = (site.tree, site.cwd, site.user_checkout, site.project_root)
    visible = [path for root in roots for path in root.glob(".env*") if path.is_dir()]  # a virtualenv
    copies = site.settings.copies
    secret = [name for name in copies if secrets.is_secret_file(name)]
    prefix = site.cwd.relative_to(site.tree)
    others = [other / prefix for other in site.tree.parent.glob("*") if other != site.tree]
    hidden = [
        root / name
        for root in (site.project_root, *others, *([] if for_pipeline else [site.cwd]))
        for name in secret
    ]
    return sandbox.Surroundings(
        checkout=site.user_checkout,
        hosts=site.settings.sandbox.allow_hosts,
        hidden=hidden,
        visible=visible + ([site.cwd / name for name in copies] if for_pipeline else []),
        read_only=[site.common_dir, *site.submodules],
    )


@contextmanager
def setting(
    site: Site, policy: Policy, *, for_pipeline: bool = False, confine: bool = True
) -> Iterator[Setting]:
    env = {} if for_pipeline else binary.user_environment()
    env |= environment.for_worktree(site.user_checkout, site.tree, site.cwd, site.search_path)
    env |= environment.with_git_setting("core.excludesFile", str(site.readonly_dir / "excludes-in-sandbox"))
    rules = None
    with ExitStack() as stack:
        if confine and "Bash" in policy.tools and site.settings.sandbox.enabled:
            env |= environment.caches(site.scratch / "cache")
            places = (site.tree, site.git_dir, site.common_dir, site.readonly_dir, site.scratch)
            env["PATH"] = stack.enter_context(stand_in.on_path(env["PATH"], *places))
            rules = sandbox.settings(policy, _around(site, for_pipeline), os.environ | env)
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="session-", dir=site.private_dir))
        yield Setting(policy, rules, env, Path(folder), f"{site.tag}-{os.urandom(4).hex()}")
