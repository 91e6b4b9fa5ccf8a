"""The policy, sandbox and variables for whatever runs in a task's worktree."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.agent import binary, confined
from vibe_racer.agent.request import Setting
from vibe_racer.git import stand_in
from vibe_racer.guard import credentials, sandbox
from vibe_racer.guard.policy import Policy, Rights
from vibe_racer.home import home
from vibe_racer.laps.run import Run
from vibe_racer.tasks.task import Folder
from vibe_racer.toolchains import environment


def policy_for(task: Folder, rights: Rights, more_tools: tuple[str, ...] = ()) -> Policy:
    project, user = task.project, Path.home().resolve()
    task.scratch.mkdir(exist_ok=True)
    # The binary keeps long tool output here, and tells the agent to read it.
    long_output = binary.config_dir() / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(task.cwd))
    tool_folders = [
        Path(entry).resolve() for entry in project.search_path.split(os.pathsep) if entry.startswith("/")
    ]
    return Policy(
        writes=rights.writes,
        tools=(*rights.tools, *more_tools),
        worktree=task.worktree,
        cwd=task.cwd,
        plan_folder=task.worktree / task.plan_dir,
        scratch=task.scratch,
        home=user,
        private=(project.top, home()),
        readable=(
            task.kit,
            long_output,
            *(folder for folder in tool_folders if folder.name.endswith(("bin", "shims"))),
        ),
        writable=tuple(
            (project.root / Path(path).expanduser()).resolve()
            for path in project.settings.sandbox.allow_write
        ),
        credentials=(*credentials.locations(user, os.environ), home() / "server", home() / "projects"),
        trust_mcp=project.settings.trust_project_settings,
    )


def _around(run: Run, for_pipeline: bool) -> sandbox.Surroundings:
    task, project = run.task, run.task.project
    roots = (task.worktree, task.cwd, project.top, project.root)
    visible = [path for root in roots for path in root.glob(".env*") if path.is_dir()]  # a virtualenv
    copies = run.settings.copies
    secret = [name for name in copies if secrets.is_secret_file(name)]
    others = [other / project.prefix for other in project.worktrees.glob("*") if other != task.worktree]
    hidden = [
        root / name
        for root in (project.root, *others, *([] if for_pipeline else [task.cwd]))
        for name in secret
    ]
    return sandbox.Surroundings(
        checkout=project.top,
        hosts=run.settings.sandbox.allow_hosts,
        hidden=hidden,
        visible=visible + ([task.cwd / name for name in copies] if for_pipeline else []),
        read_only=[project.common_dir, *(task.worktree / path for path in run.repo.submodules())],
    )


@contextmanager
def setting(
    run: Run, policy: Policy, *, for_pipeline: bool = False, confine: bool = True
) -> Iterator[Setting]:
    task = run.task
    env = {} if for_pipeline else binary.user_environment()
    env |= environment.for_worktree(task.project.top, task.worktree, task.cwd, task.project.search_path)
    env |= environment.with_git_setting("core.excludesFile", str(task.kit / "excludes-in-sandbox"))
    rules = None
    with ExitStack() as stack:
        if confine and "Bash" in policy.tools and run.settings.sandbox.enabled:
            env |= environment.caches(task.scratch / "cache")
            env["PATH"] = stack.enter_context(
                stand_in.on_path(env["PATH"], run.repo, task.project.common_dir, task.kit, task.scratch)
            )
            rules = sandbox.settings(policy, _around(run, for_pipeline), os.environ | env)
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="session-", dir=task.private))
        yield Setting(policy, rules, env, Path(folder), f"{run.hold.tag}-{os.urandom(4).hex()}")


def require_sandbox(run: Run) -> None:
    if run.settings.sandbox.enabled:
        confined.require_sandbox(run.task.project.search_path)


def run_command(run: Run, command: str, *, confine: bool) -> confined.Ran:
    """One of the project's own commands. The values in its `copy` files are masked in the output."""
    with setting(
        run, policy_for(run.task, Rights("code", shell=True)), for_pipeline=True, confine=confine
    ) as place:
        ran = confined.run(place, command, run.settings.limits.command_minutes * 60, run.must_stop)
    copied = [run.task.project.root / name for name in run.settings.copies]
    texts = [
        path.read_text(errors="replace")
        for path in copied
        if path.is_file() and path.stat().st_size < 1 << 20
    ]
    known = [value for text in texts for value in secrets.values_in(text)]
    known += [
        value
        for name, value in os.environ.items()
        if len(value) > 7 and secrets.is_secret_variable(name, value)
    ]
    return confined.Ran(ran.code, secrets.mask(ran.output, known), ran.remedies)
