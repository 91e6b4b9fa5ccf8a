"""The SDK's messages, read into an outcome and reported as they arrive."""

from typing import Any

from claude_agent_sdk import (
    AssistantMessage,
    Message,
    RateLimitEvent,
    ResultMessage,
    SystemMessage,
    TextBlock,
    ToolResultBlock,
    ToolUseBlock,
    UserMessage,
)

from vibe_racer.agent import failures
from vibe_racer.agent.request import Observer, SessionResult
from vibe_racer.sandbox import remedies
from vibe_racer.sandbox.policy import SandboxPolicy

# Dollars per million tokens, on the dear side. It stands only for a session that died before its result.
_ESTIMATE = {
    "input_tokens": 5.0,
    "output_tokens": 25.0,
    "cache_creation_input_tokens": 6.25,
    "cache_read_input_tokens": 0.5,
}


def _tokens(usage: dict[str, Any]) -> int:
    return sum(usage.get(name) or 0 for name in _ESTIMATE)


def _text_of(block: ToolResultBlock) -> str:
    if isinstance(block.content, list):
        return "\n".join(str(part.get("text", "")) for part in block.content)
    return block.content or ""


class Stream:
    def __init__(self, observer: Observer, cwd: str, sandbox: SandboxPolicy | None) -> None:
        self.outcome = SessionResult()
        self.judged: set[str] = set()
        """The tool calls that the hook has seen."""
        self._observer = observer
        self._cwd = cwd
        self._sandbox = sandbox
        self._counted: set[str | None] = set()
        self._error: str | None = None

    def read(self, message: Message) -> None:
        if isinstance(message, AssistantMessage):
            self._assistant(message)
        elif isinstance(message, UserMessage) and isinstance(message.content, list):
            for block in message.content:
                if isinstance(block, ToolResultBlock):
                    self._tool_result(block)
        elif isinstance(message, RateLimitEvent) and message.rate_limit_info.status == "rejected":
            self.outcome.resets_at = message.rate_limit_info.resets_at
        elif isinstance(message, SystemMessage):
            self._system(message)
        elif isinstance(message, ResultMessage):
            self._result(message)

    def _system(self, message: SystemMessage) -> None:
        self.outcome.conversation = message.data.get("session_id") or self.outcome.conversation
        if message.subtype == "api_retry":
            status = message.data.get("error_status")
            self._observer.say("info", f"The API answered {status or 'nothing'}; trying again.")
            # The first retries may be refreshing an expired login.
            if status in (401, 403) and message.data.get("attempt", 0) > 2:
                self.outcome.failure = "login"
                self.outcome.detail = f"HTTP {status}"

    def _assistant(self, message: AssistantMessage) -> None:
        outcome = self.outcome
        self._error = message.error
        if message.usage and message.message_id not in self._counted:
            self._counted.add(message.message_id)
            outcome.tokens += _tokens(message.usage)
            outcome.estimate_usd += sum((message.usage.get(k) or 0) * v for k, v in _ESTIMATE.items()) / 1e6
            self._observer.spent(outcome)
        for block in [] if message.error else message.content:
            if isinstance(block, TextBlock) and block.text.strip():
                outcome.text = block.text
                self._observer.say("text", block.text)
            elif isinstance(block, ToolUseBlock) and block.name == "StructuredOutput":
                outcome.offered = block.input
            elif isinstance(block, ToolUseBlock):
                fields = (block.input.get(key) for key in ("command", "file_path", "pattern", "skill"))
                subject = str(next(filter(None, fields), "")).removeprefix(f"{self._cwd}/")
                self._observer.say("tool", f"{block.name} {subject}")

    def _tool_result(self, block: ToolResultBlock) -> None:
        text = _text_of(block)
        ran = not block.is_error or text.startswith("Exit code")
        if ran and block.tool_use_id not in self.judged:
            self.outcome.failure = "unguarded"
        if self._sandbox:
            found = remedies.find(text[-20_000:], self._sandbox)
            self.outcome.remedies = list(dict.fromkeys([*self.outcome.remedies, *found]))

    def _result(self, result: ResultMessage) -> None:
        outcome = self.outcome
        outcome.conversation = result.session_id
        outcome.total_usd = result.total_cost_usd
        outcome.tokens = max(outcome.tokens, _tokens(result.usage or {}))
        if outcome.failure:
            return
        outcome.failure = failures.classify(result, self._error)
        if result.is_error:
            outcome.detail = result.result or "; ".join(result.errors or [])
        else:
            outcome.text = result.result or ""
            outcome.structured = result.structured_output
