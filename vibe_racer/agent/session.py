"""One guarded session, from start to a typed outcome."""

import asyncio
import json
import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, HookMatcher, ResultError

from vibe_racer.agent import binary, named_files, skills, surroundings, transcripts
from vibe_racer.agent.launch import Launch
from vibe_racer.agent.project_settings import ProjectSettings
from vibe_racer.agent.request import Observer, Request, SessionResult
from vibe_racer.agent.stream import Stream
from vibe_racer.errors import Halt
from vibe_racer.guard import decide
from vibe_racer.guard.policy import Policy
from vibe_racer.processes import reaper

os.environ["CLAUDE_AGENT_SDK_SKIP_VERSION_CHECK"] = "1"  # the binary is the SDK's own; asking starts it twice
logging.getLogger("claude_agent_sdk").addHandler(logging.NullHandler())
logging.getLogger("claude_agent_sdk").propagate = False
_INTERRUPT_SECONDS = 0.6


class Session:
    def __init__(
        self,
        request: Request,
        policy: Policy,
        tools: tuple[str, ...],
        launch: Launch,
        project: ProjectSettings,
        plugin: Path | None,
        observer: Observer,
    ) -> None:
        self.request = request
        self.policy = policy
        self.tools = tools
        self.launch = launch
        self.project = project
        self.plugin = plugin
        self.observer = observer
        restored_usd = transcripts.restored_usd(request.resume) if request.resume else 0
        self.stream = Stream(observer, str(policy.cwd), launch.sandbox, restored_usd)
        self.outcome = self.stream.outcome
        self._heard = time.monotonic()
        self._running_commands: set[str | None] = set()
        self._errors = ""

    def run(self) -> SessionResult:
        asyncio.run(self._supervise())
        return self.outcome

    async def _guard(self, call: Any, call_id: str | None, context: Any) -> Any:
        tool = call["tool_name"]
        arguments = call["tool_input"]
        self.stream.judged.add(call_id or call["tool_use_id"])
        await self._note_effort(call, call_id, context)
        reason = decide.refusal(self.policy, tool, arguments, Path(call["cwd"]))
        answer = decide.hook_answer(reason)
        if reason:
            self.outcome.denials += 1
            self.observer.denied(tool, arguments, reason)
            return answer
        self.observer.before_tool(tool, arguments)
        if tool == "Bash":
            self._running_commands.add(call_id)
        if tool == "Bash" and self.launch.sandbox:
            surroundings.put_placeholders(self.request.site)  # another session here may have ended
        paths = named_files.in_call(tool, arguments, Path(call["cwd"]), self.policy.worktree)
        if instructions := self.observer.instructions_for(paths):
            answer["hookSpecificOutput"]["additionalContext"] = instructions
        return answer

    async def _note_effort(self, call: Any, call_id: str | None, context: Any) -> Any:
        """Only hooks are told which level the binary has chosen."""
        self.outcome.effort = (call.get("effort") or {}).get("level")
        return {}

    async def _after_tool(self, call: Any, call_id: str | None, context: Any) -> Any:
        self._running_commands.discard(call_id)
        self._heard = time.monotonic()
        self.observer.after_tool()
        return {}

    def _options(self) -> ClaudeAgentOptions:
        request = self.request
        launch = self.launch
        system = launch.write("system.md", request.system)
        servers = launch.write("mcp.json", json.dumps({"mcpServers": self.project.servers}))
        after_writing = HookMatcher(matcher="Write|Edit|Bash", hooks=[self._after_tool])
        variables = launch.environment_changes()
        if request.effort:
            variables["CLAUDE_CODE_EFFORT_LEVEL"] = request.effort  # the user's own would beat the option
        return ClaudeAgentOptions(
            system_prompt={"type": "preset", "preset": "claude_code", "snapshot": False},
            # In a file: an argument has a size limit.
            extra_args={"append-system-prompt-file": str(system)},
            tools=list(self.tools),
            permission_mode="dontAsk",  # the hook's "allow" is the only grant
            hooks={
                "PreToolUse": [HookMatcher(hooks=[self._guard], on_failure="block")],
                "PostToolUse": [after_writing],
                "PostToolUseFailure": [after_writing],
                "Stop": [HookMatcher(hooks=[self._note_effort])],
            },
            disallowed_tools=surroundings.dotenv_rules(self.policy),
            setting_sources=[],  # the tree's own could have been written by an agent
            strict_mcp_config=True,
            mcp_servers=servers if self.project.servers else {},
            settings=str(launch.settings_file()),
            verbatim_prompts=True,
            max_buffer_size=64 << 20,
            cli_path=binary.launcher(),
            cwd=self.policy.cwd,
            env=variables,
            stderr=self._keep_error,
            model=request.model,
            effort=request.effort,
            include_partial_messages=True,  # only they tell what a reply costs before the session ends
            max_turns=request.max_turns,
            max_budget_usd=request.budget_usd,
            resume=request.resume,
            skills=skills.both_spellings(request.skills) or None,
            plugins=[{"type": "local", "path": str(self.plugin)}] if self.plugin else [],
            output_format=request.schema and {"type": "json_schema", "schema": request.schema},
        )

    def _keep_error(self, line: str) -> None:
        self._errors = f"{self._errors}\n{line}"[-2000:]

    async def _converse(self, client: ClaudeSDKClient) -> None:
        await client.connect()
        prompt = self.request.prompt
        if self.request.skills:
            listed = (await client.get_server_info() or {}).get("commands")
            prompt += skills.offer(self.request.skills, listed, self.observer)
        await client.query(prompt)
        async for message in client.receive_response():
            self._heard = time.monotonic()
            self.stream.read(message)
            if self.outcome.failure == "unguarded":
                return

    def _is_idle(self) -> bool:
        """A session is silent while its command runs, and the command has a limit of its own."""
        patience = self.request.idle_seconds
        if self._running_commands:
            patience += self.request.site.settings.limits.command_minutes * 60
        return time.monotonic() - self._heard > patience

    async def _supervise(self) -> None:
        outcome = self.outcome
        client = ClaudeSDKClient(self._options())
        talk = asyncio.create_task(self._converse(client))
        try:
            while not talk.done() and not outcome.failure:
                await asyncio.wait([talk], timeout=0.05)
                if self.observer.must_stop():  # Ctrl-C reaches the binary too, so it may have ended first
                    outcome.failure = "stopped"
                elif not talk.done() and self._is_idle():
                    outcome.failure = "idle"
            if not talk.done():
                with suppress(Exception):  # a clean interrupt gives the real cost
                    await asyncio.wait_for(asyncio.gather(client.interrupt(), talk), _INTERRUPT_SECONDS)
            elif not outcome.failure and (talk.exception() or outcome.usd is None):
                self._crashed(talk.exception())
        finally:
            if outcome.usd is None or outcome.failure in ("stopped", "idle", "unguarded"):
                reaper.reap(self.launch.tag)
            talk.cancel()
            with suppress(Exception):
                await client.disconnect()
            reaper.reap(self.launch.tag)

    def _crashed(self, error: BaseException | None) -> None:
        if isinstance(error, Halt):
            raise error
        gone = isinstance(error, ResultError) and self.request.resume and not self.outcome.tokens
        self.outcome.failure = "lost" if gone else "crashed"
        self.outcome.detail = f"{error or 'it ended without a result'}{self._errors}"
