"""Running the project's commands in the same sandbox as a session's, with no model.

`claude mcp serve` offers the Bash tool to a client. It calls no model, runs no hook and needs no login.
"""

import json
import os
import select
import shlex
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from vibe_racer.agent import binary
from vibe_racer.agent.launch import Launch
from vibe_racer.errors import Halt, Stopped
from vibe_racer.processes import bounded, reaper
from vibe_racer.sandbox import remedies, start_script
from vibe_racer.sandbox.batch import Batch
from vibe_racer.sandbox.commands import Command, Ran

_START_SECONDS = 30
_CALL_ID = 2
_KILLED = Ran(137, "The sandbox ended while this command ran. Did it kill its parent, or run out of memory?")


class DidNotStart(Halt):
    """The message is what the binary said."""


def run(
    launch: Launch, cwd: Path, commands: Sequence[Command], seconds: float, stop: Callable[[], bool]
) -> list[Ran]:
    """Run the commands in one sandbox. If one of them brings it down, those after it have no result."""
    assert launch.sandbox is not None
    with closing(Batch(commands, seconds, cwd, launch.shared)) as batch:
        said = _call_bash(launch, batch, seconds * len(commands) + _START_SECONDS, stop)
    if not batch.has_started:
        raise DidNotStart(said.strip()[-1500:] or "`claude` ended without a word.")
    results = [*batch.results, _KILLED][: len(commands)]
    hosts = remedies.blocked_hosts(said)
    unclaimed = [host for host in hosts if not any(host in ran.output for ran in results)]
    explained = []
    for ran in results:
        # The binary names the blocked hosts once, for all of the commands.
        own_hosts = [host for host in hosts if host in ran.output or (ran.code and host in unclaimed)]
        denials = remedies.seatbelt_denials(said) if ran.code else []
        evidence = "\n".join([ran.output, *denials])
        found = [*map(remedies.for_host, own_hosts), *remedies.find(evidence, launch.sandbox)]
        explained.append(replace(ran, remedies=tuple(dict.fromkeys(found))))
    return explained


def _start(launch: Launch, seconds: float) -> subprocess.Popen[bytes]:
    variables = {
        name: value
        for name, value in launch.variables.items()
        if not name.startswith(("ANTHROPIC_", "CLAUDE"))
    }
    variables |= {
        "HOME": str(launch.private),  # or it would first run the user's shell start-up files
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",  # or a company's settings can demand a login
        "BASH_MAX_TIMEOUT_MS": str(int(seconds * 1000)),
    }
    variables.pop("SHELL", None)
    command = [str(binary.launcher()), f"--settings={launch.settings_file()}", "--setting-sources="]
    with (launch.private / "errors").open("wb") as errors:
        return subprocess.Popen(
            [*command, "mcp", "serve"],
            cwd=launch.empty_folder,
            env=replace(launch, variables=variables, start_script="").environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            bufsize=0,
            start_new_session=True,
        )


def _requests(line: str, seconds: float) -> bytes:
    client = {"name": "vibe-racer", "version": "1"}
    greeting = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client}
    call = {"name": "Bash", "arguments": {"command": line, "timeout": int(seconds * 1000)}}
    messages: list[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
        {"id": _CALL_ID, "method": "tools/call", "params": call},
    ]
    return "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages).encode()


def _answer(received: bytes) -> str | None:
    """The text of the Bash tool's result, once it has come."""
    for line in received.split(b"\n")[:-1]:
        with suppress(ValueError):
            message = json.loads(line)
            if message.get("id") != _CALL_ID:
                continue
            if "error" in message:
                return str(message["error"].get("message"))
            return "\n".join(_plain(block.get("text", "")) for block in message["result"]["content"])
    return None


def _plain(text: str) -> str:
    """The result of a command that ran is itself JSON, and that of one that failed is text."""
    try:
        result = json.loads(text)
        return f"{result['stdout']}\n{result['stderr']}"
    except ValueError, KeyError, TypeError:
        return text


def _call_bash(launch: Launch, batch: Batch, seconds: float, stop: Callable[[], bool]) -> str:
    """Have the Bash tool run the batch. Returns what the binary said, which is never the commands' output."""
    script = launch.shared / "batch.sh"
    own_home = start_script.exports({"HOME": str(Path.home())})
    script.write_text(f"{own_home}{launch.start_script}exec {batch.line}\n")
    process = _start(launch, seconds)
    assert process.stdin is not None
    assert process.stdout is not None
    replies = process.stdout.fileno()
    started = time.monotonic()
    received = b""
    answer = None
    try:
        with suppress(BrokenPipeError):  # it has refused to start, and says why
            process.stdin.write(_requests(f"/bin/sh {shlex.quote(str(script))}", seconds))
        while time.monotonic() - started < (seconds if batch.has_started else _START_SECONDS):
            if stop():
                raise Stopped
            ready = select.select([replies, *batch.descriptors()], [], [], 0.05)[0]
            if set(ready) - {replies}:
                batch.advance()
            elif ready:
                chunk = os.read(replies, 1 << 16)
                received += chunk
                answer = _answer(received)
                if answer is not None or not chunk:
                    break
    finally:
        bounded.end_group(process.pid)  # it stays, though its input is closed
        reaper.reap(launch.tag)
        process.stdin.close()
        process.stdout.close()
        process.wait()
    return answer or (launch.private / "errors").read_text(errors="replace")
