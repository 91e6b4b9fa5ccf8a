"""The task's worktree as a site, and the project's commands there."""

from vibe_racer.agent.runner import SandboxedRunner
from vibe_racer.laps.run import Run
from vibe_racer.sandbox.commands import Command, Ran
from vibe_racer.sandbox.site import Site


def site(run: Run) -> Site:
    task = run.task
    return Site(
        tree=task.worktree,
        git_dir=run.repo.git_dir,
        cwd=task.cwd,
        plan_folder=task.worktree / task.plan_dir,
        submodules=tuple(task.worktree / path for path in run.repo.submodules()),
        user_checkout=task.project.top,
        project_root=task.project.root,
        common_dir=task.project.common_dir,
        trusted_commit=task.state.base_commit or "",
        scratch=task.scratch,
        readonly_dir=task.kit,
        private_dir=task.private,
        search_path=task.project.search_path,
        settings=run.settings,
        tag=run.hold.tag,
    )


def require_sandbox(run: Run) -> None:
    SandboxedRunner().require_ready(site(run))


def run_command(run: Run, command: str, *, confine: bool) -> Ran:
    return SandboxedRunner().run(site(run), [Command(command, confine)], run.must_stop)[0]
