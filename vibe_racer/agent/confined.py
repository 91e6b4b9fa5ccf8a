"""Running the project's commands under the agent's sandbox, at no cost.

The real binary is pointed at a scripted model that asks for one command. So there is one sandbox, with
one policy, on every platform that the binary supports.
"""

import base64
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import psutil

from vibe_racer import files
from vibe_racer.agent import binary, launch
from vibe_racer.agent.launch import Setting
from vibe_racer.errors import Halt, Stopped
from vibe_racer.guard import sandbox
from vibe_racer.guard.policy import Policy
from vibe_racer.home import private_folder
from vibe_racer.processes import bounded, reaper
from vibe_racer.rehearsal import api
from vibe_racer.sandbox.commands import Ran

_CLAUDE_OWN = ("ANTHROPIC_", "CLAUDE_")
_INSTALL = "sudo apt-get install bubblewrap socat   (or: sudo dnf install bubblewrap socat)"


def _through_binary(setting: Setting, line: str, seconds: float, stop: Callable[[], bool]) -> str:
    """The Bash tool's result for `line`."""
    timeout = int(seconds * 1000)
    with api.ScriptedAPI(api.script([api.tool_use("Bash", command=line, timeout=timeout)])) as model:
        given = os.environ | setting.env
        env = {name: value for name, value in given.items() if not name.startswith(_CLAUDE_OWN)}
        env = launch.environment(replace(setting, env=env)) | api.claude_env(
            model.url, private_folder("confined")
        )
        env |= {"BASH_MAX_TIMEOUT_MS": str(timeout), "no_proxy": f"127.0.0.1,{given.get('no_proxy', '')}"}
        command = [
            *(str(binary.launcher()), "--print", "go", "--tools=Bash", "--allowedTools=Bash"),
            *("--setting-sources=", "--strict-mcp-config", "--no-session-persistence"),
            *("--permission-mode=dontAsk", f"--settings={launch.settings_file(setting)}"),
        ]
        _, said = bounded.run(shlex.join(command), seconds + 10, str(setting.policy.cwd), env, stop)
        results = model.turns[-1].tool_results if model.turns else []
    return str(results[-1]["content"]) if results else said.decode(errors="replace")


def run(setting: Setting, command: str, seconds: float, stop: Callable[[], bool]) -> Ran:
    """Without a sandbox in `setting`, the command runs as any other of the user's would."""
    try:
        if setting.sandbox is None:
            env = {k: v for k, v in (os.environ | setting.env).items() if not binary.is_ours(k)}
            code, output = bounded.run(
                command, seconds, str(setting.policy.cwd), env | {reaper.TAG: setting.tag}, stop
            )
            ran = Ran(code, output.decode(errors="replace"))
        else:
            ran = _confined(setting, command, seconds, stop)
    finally:
        reaper.reap(setting.tag)
    if stop():
        raise Stopped
    return ran


def _confined(setting: Setting, command: str, seconds: float, stop: Callable[[], bool]) -> Ran:
    encoded = base64.b64encode(command.encode()).decode()
    line = shlex.join(
        [os.path.realpath(sys.executable), "-I", "-S", bounded.__file__, encoded, f"{seconds:g}"]
    )
    result = _through_binary(setting, line, seconds + 20, stop)
    if report := re.search(rf"^{bounded.REPORT} (-?\d+) (\S+)$", result, re.M):
        output = base64.b64decode(report[2]).decode(errors="replace")
        return Ran(int(report[1]), output, tuple(sandbox.remedies(f"{output}\n{result[report.end() :]}")))
    if stop():
        raise Stopped
    raise Halt(
        f"The sandbox could not run `{command}`: {result.strip()[-1500:] or 'it ended without a word'}"
    )


def _probe(search_path: str, decoy: Path) -> None:
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name).resolve()
        policy = Policy("code", ("Bash",), folder, folder, folder, folder, folder)
        setting = Setting(policy, sandbox.BASICS, {"PATH": search_path}, folder, os.urandom(8).hex())
        if run(setting, f"! touch {shlex.quote(str(decoy))}", 20, lambda: False).code:
            raise Halt("A command could write outside it.")


def require_sandbox(search_path: str, *, afresh: bool = False) -> None:
    """A broken sandbox fails every command yet reports success, so try it before anything is spent."""
    record = private_folder("confined") / "probe.json"
    tools = {
        name: shutil.which(name, path=search_path) for name in ("bwrap", "socat") if sys.platform == "linux"
    }
    programs = [binary.path(), *map(Path, filter(None, tools.values()))]
    fingerprint = [round(psutil.boot_time(), -1), *(f"{path} {path.stat().st_mtime_ns}" for path in programs)]
    if not afresh and files.read_record(record).get("worked") == fingerprint:
        return
    try:
        if missing := [name for name, path in tools.items() if not path]:
            raise Halt(f"Not installed: {', '.join(missing)}.")
        _probe(search_path, record.with_name("decoy"))
    except Halt as cause:
        install = f"Install what it needs:\n  {_INSTALL}\nOr, to" if sys.platform == "linux" else "To"
        raise Halt(
            f"The sandbox does not work on this machine, so nothing was spent. {cause}\n"
            f"{install} run shell commands unconfined, set `sandbox.enabled: false` in .vibe-racer.yml."
        ) from None
    files.write_record(record, worked=fingerprint)
