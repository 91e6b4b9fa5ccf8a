"""The SDK's messages, read into an outcome and reported as they arrive."""

from claude_agent_sdk import (
    AssistantMessage,
    Message,
    RateLimitEvent,
    RateLimitInfo,
    ResultMessage,
    StreamEvent,
    SystemMessage,
    TextBlock,
    ToolResultBlock,
    ToolUseBlock,
    UserMessage,
)

from vibe_racer.agent import failures
from vibe_racer.agent.request import Observer, SessionResult
from vibe_racer.agent.usage import Meter
from vibe_racer.sandbox import remedies
from vibe_racer.sandbox.policy import SandboxPolicy

_REPORT_EVERY_USD = 0.02


def _text_of(block: ToolResultBlock) -> str:
    if isinstance(block.content, list):
        return "\n".join(str(part.get("text", "")) for part in block.content)
    return block.content or ""


class Stream:
    def __init__(
        self, observer: Observer, cwd: str, sandbox: SandboxPolicy | None, restored_usd: float
    ) -> None:
        """`restored_usd` is the cost of earlier sessions that the binary will count in with this one."""
        self.outcome = SessionResult()
        self.judged: set[str] = set()
        """The tool calls that the hook has seen."""
        self._observer = observer
        self._cwd = cwd
        self._sandbox = sandbox
        self._restored_usd = restored_usd
        self._meter = Meter()
        self._limit: RateLimitInfo | None = None
        self._error: str | None = None

    def read(self, message: Message) -> None:
        if isinstance(message, StreamEvent):
            self._meter.follow(message.event)
            self._report_usage()
        elif isinstance(message, AssistantMessage):
            self._assistant(message)
        elif isinstance(message, UserMessage) and isinstance(message.content, list):
            for block in message.content:
                if isinstance(block, ToolResultBlock):
                    self._tool_result(block)
        elif isinstance(message, RateLimitEvent):
            is_rejected = message.rate_limit_info.status == "rejected"
            self._limit = message.rate_limit_info if is_rejected else None
        elif isinstance(message, SystemMessage):
            self._system(message)
        elif isinstance(message, ResultMessage):
            self._result(message)

    def _report_usage(self) -> None:
        """Each report is saved, so a reply's many small parts are taken together."""
        outcome = self.outcome
        meter = self._meter
        if meter.tokens == outcome.tokens and meter.usd - outcome.estimate_usd < _REPORT_EVERY_USD:
            return
        outcome.estimate_usd = meter.usd
        outcome.tokens = meter.tokens
        outcome.input_tokens = meter.input_tokens
        outcome.cached_tokens = meter.cached_tokens
        self._observer.spent(outcome)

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
        if message.usage:  # a reply that was not streamed has its figures only here
            self._meter.count(message.message_id, message.model, message.usage)
            self._report_usage()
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
        outcome.usd = max((result.total_cost_usd or 0) - self._restored_usd, 0)
        outcome.unreported_usd = self._meter.unfinished_usd
        if outcome.failure:
            return
        outcome.failure = failures.classify(result, self._error, self._limit)
        if self._limit:
            outcome.resets_at = self._limit.resets_at
            outcome.limit = self._limit.rate_limit_type
        if result.is_error:
            outcome.detail = result.result or "; ".join(result.errors or [])
        else:
            outcome.text = result.result or ""
            outcome.structured = result.structured_output
