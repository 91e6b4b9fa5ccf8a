"""An `Agent` and a `CommandRunner` that need neither the `claude` binary nor the sandbox.

They play the same scripts as the scripted API. tests/engine/test_contract.py holds them to the real ones.
"""

import os
import subprocess
import time
import uuid
from pathlib import Path

from vibe_racer.agent import named_files
from vibe_racer.agent.request import SessionResult
from vibe_racer.errors import Stopped
from vibe_racer.processes import bounded
from vibe_racer.rehearsal import api
from vibe_racer.sandbox.commands import Ran

USD_PER_TOKEN = 4e-6
FAILURES = {400: "request", 401: "login", 404: "model"}


class Model:
    """What `ScriptedAPI` is to the real binary."""

    url = "http://127.0.0.1:9"

    def __init__(self):
        self.respond = None
        self.requests = []

    @property
    def turns(self):
        return self.requests


class ScriptedAgent:
    def __init__(self, model):
        self.model = model
        self.conversations = {}

    def require_ready(self):
        pass

    def run(self, request, observer):
        if request.resume and request.resume not in self.conversations:
            return SessionResult(failure="lost")
        name = request.resume or uuid.uuid4().hex
        history = self.conversations.setdefault(name, [])
        history.append({"role": "user", "content": request.prompt})
        result = SessionResult(conversation=name, effort=request.effort or "medium")
        turns = 0
        while self._take_turn(request, observer, history, result):
            turns += 1
            if observer.must_stop():
                result.failure = "stopped"
            elif turns == request.max_turns:
                result.failure = "turns"
            elif request.budget_usd is not None and result.estimate_usd >= request.budget_usd:
                result.failure = "budget"
            if result.failure:
                break
        result.usd = result.estimate_usd
        return result

    def _take_turn(self, request, observer, messages, result):
        """Whether the conversation goes on."""
        tools = [{"name": tool} for tool in request.rights.tools]
        body = {"messages": list(messages), "system": [{"text": request.system}], "tools": tools}
        body |= {"model": request.model, "output_config": {"effort": result.effort}}
        self.model.requests.append(api.Request(time.monotonic(), "POST", "/v1/messages", {}, body, 0))
        answer = self.model.respond(self.model.requests[-1])
        if isinstance(answer, api.Failure):
            result.failure = FAILURES[answer.status]
            return False
        reply = answer if isinstance(answer, api.Reply) else api.Reply(answer)
        usage = {"input_tokens": 100, "output_tokens": 10, **reply.usage}
        tokens = sum(usage.values())
        result.input_tokens += tokens - usage["output_tokens"]
        result.cached_tokens += usage.get("cache_read_input_tokens", 0)
        result.tokens += tokens
        result.estimate_usd += tokens * USD_PER_TOKEN
        observer.spent(result)
        messages.append({"role": "assistant", "content": reply.blocks})
        calls = [block for block in reply.blocks if block["type"] == "tool_use"]
        result.text = "".join(block.get("text", "") for block in reply.blocks)
        outputs = []
        for call in calls:
            if call["name"] == "StructuredOutput":
                result.structured = result.offered = call["input"]
                return False
            output = self._call(request, observer, call["name"], call["input"], result)
            outputs.append({"type": "tool_result", "tool_use_id": call["id"], "content": output})
            paths = named_files.in_call(call["name"], call["input"], request.site.cwd, request.site.tree)
            if instructions := observer.instructions_for(paths):
                outputs.append(api.text(instructions))
        if calls:
            messages.append({"role": "user", "content": outputs})
        return bool(calls)

    def _call(self, request, observer, tool, arguments, result):
        site = request.site
        path = site.cwd / arguments.get("file_path", ".")
        may_write = site.tree if request.rights.writes == "code" else site.plan_folder
        is_write = tool in ("Write", "Edit")
        if tool not in request.rights.tools or (is_write and not path.is_relative_to(may_write)):
            if tool in request.rights.tools:
                result.denials += 1
                observer.denied(tool, arguments, "outside")
            return "denied"
        observer.before_tool(tool, arguments)
        output = ""
        if tool == "Bash":
            env = os.environ | {"TMPDIR": str(site.scratch)}
            done = subprocess.run(
                arguments["command"], shell=True, cwd=site.cwd, env=env, capture_output=True
            )
            output = (done.stdout + done.stderr).decode().strip()
        elif tool == "Write":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(arguments["content"])
        elif tool == "Edit":
            text = path.read_bytes().decode()
            path.write_bytes(text.replace(arguments["old_string"], arguments["new_string"], 1).encode())
        if is_write or tool == "Bash":
            observer.after_tool()
        return output


class PlainRunner:
    """Runs commands unconfined, and notes each with its site."""

    def __init__(self):
        self.ran = []

    def require_ready(self, site):
        pass

    def run(self, site, commands, must_stop):
        results = []
        for command in commands:
            self.ran.append((command, Path(site.tree)))
            seconds = site.settings.limits.command_minutes * 60
            env = os.environ | {"TMPDIR": str(site.scratch)}
            log = command.log and str(command.log)
            code, output = bounded.run(command.line, seconds, str(site.cwd), env, must_stop, log)
            if must_stop():
                raise Stopped
            results.append(Ran(code, output.decode()))
        return results
