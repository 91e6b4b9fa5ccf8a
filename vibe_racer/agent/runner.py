"""The real `CommandRunner`: a project's commands, in the same sandbox as a session's."""

import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from vibe_racer import secrets
from vibe_racer.agent import confined, readiness, surroundings
from vibe_racer.errors import Halt, Stopped
from vibe_racer.processes import bounded, reaper
from vibe_racer.processes.environment import SEARCH_LISTS, agent_folders, leads_through
from vibe_racer.sandbox import pointers
from vibe_racer.sandbox.commands import Command, Ran
from vibe_racer.sandbox.site import Site
from vibe_racer.toolchains import environment


class SandboxedRunner:
    def require_ready(self, site: Site) -> None:
        if site.settings.sandbox.enabled:
            readiness.require_sandbox(site.search_path)

    def run(self, site: Site, commands: Sequence[Command], must_stop: Callable[[], bool]) -> list[Ran]:
        def is_confined(command: Command) -> bool:
            return command.confined and site.settings.sandbox.enabled

        site.scratch.mkdir(exist_ok=True)
        known = _known_secrets(site)
        results: list[Ran] = []
        while pending := commands[len(results) :]:
            together = list(takewhile(is_confined, pending))
            _clear_way_to_logs(site, together or pending[:1])
            if together:
                results += _run_confined(site, together, must_stop)
            else:
                results.append(_run_unconfined(site, pending[0], must_stop))
        _clear_way_to_logs(site, commands)
        return [replace(ran, output=secrets.mask(ran.output, known)) for ran in results]


def _seconds(site: Site) -> float:
    return site.settings.limits.command_minutes * 60


def _run_confined(site: Site, commands: Sequence[Command], must_stop: Callable[[], bool]) -> list[Ran]:
    try:
        with surroundings.for_commands(site) as launch:
            return confined.run(launch, site.cwd, commands, _seconds(site), must_stop)
    except confined.DidNotStart as cause:
        raise Halt(f"The sandbox could not start. {readiness.explain(str(cause))}") from None


def _run_unconfined(site: Site, command: Command, must_stop: Callable[[], bool]) -> Ran:
    """As any other of the user's commands, but apart from whatever agents wrote in other trees."""
    tag = surroundings.new_tag(site)
    variables = surroundings.inherited() | surroundings.git_excludes(site)
    variables |= environment.for_worktree(site.user_checkout, site.tree, site.cwd, site.search_path)
    for name in SEARCH_LISTS:
        if kept := _without_other_trees(site, variables.pop(name, "")):
            variables[name] = kept
    with tempfile.TemporaryDirectory(prefix="caches-", dir=site.private_dir) as throwaway:
        variables |= environment.without_hard_links(Path(throwaway))
        if site.settings.sandbox.allow_write:  # it may cover the user's caches
            variables |= environment.caches(site.private_dir / "caches")
        variables[reaper.TAG] = tag
        log = str(command.log) if command.log else None
        line = reaper.mark(tag, Path(throwaway)) + command.line
        try:
            code, output = bounded.run(line, _seconds(site), str(site.cwd), variables, must_stop, log)
        finally:
            reaper.reap(tag)
            pointers.turn_back(site)
    if must_stop():
        raise Stopped
    return Ran(code, output.decode(errors="replace"))


def _without_other_trees(site: Site, search_list: str) -> str:
    def is_foreign(entry: str) -> bool:
        if not entry.startswith("/") or Path(entry).is_relative_to(site.tree):
            return False
        return leads_through(Path(entry), agent_folders())

    return os.pathsep.join(entry for entry in search_list.split(os.pathsep) if not is_foreign(entry))


def _clear_way_to_logs(site: Site, commands: Sequence[Command]) -> None:
    """Logs are written and read outside the sandbox, so no link or pipe that a command left may stay."""
    for log in (command.log for command in commands if command.log):
        for step in reversed((log, *log.parents)):
            if site.scratch not in step.parents or not os.path.lexists(step):
                continue
            mode = step.lstat().st_mode
            if stat.S_ISDIR(mode):
                if step == log:
                    shutil.rmtree(step)
            elif step != log or not stat.S_ISREG(mode):
                step.unlink()


def _known_secrets(site: Site) -> list[str]:
    """The values in the `copy` files, and in variables that look secret."""
    copied = [site.project_root / name for name in site.settings.copies]
    small = [path for path in copied if path.is_file() and path.stat().st_size < 1 << 20]
    known = [value for path in small for value in secrets.values_in(path.read_text(errors="replace"))]
    for name, value in os.environ.items():
        if len(value) > 7 and secrets.is_secret_variable(name, value):
            known.append(value)
    return known
