"""Why a session failed, from the SDK's fields and never from its text."""

from claude_agent_sdk import ResultMessage

from vibe_racer.agent.request import Failure

_BY_SUBTYPE: dict[str, Failure | None] = {
    "error_max_turns": "turns",
    "error_max_budget_usd": "budget",
    "error_max_structured_output_retries": None,  # the caller sees that there is no structured output
}
_BY_ERROR: dict[str, Failure] = {
    "authentication_failed": "login",
    "billing_error": "credit",
    "model_not_found": "model",
    "rate_limit": "usage_limit",
    "server_error": "transient",
    "overloaded": "transient",
}
_BY_STATUS: dict[int, Failure] = {
    401: "login",
    402: "credit",
    403: "login",
    404: "model",
    408: "transient",
    413: "too_long",
    429: "usage_limit",
}


def classify(result: ResultMessage, error: str | None) -> Failure | None:
    if result.subtype in _BY_SUBTYPE:
        return _BY_SUBTYPE[result.subtype]
    if not result.is_error:
        return None
    if result.terminal_reason == "prompt_too_long":
        return "too_long"
    status = result.api_error_status
    if known := _BY_ERROR.get(error or "") or _BY_STATUS.get(status or 0):
        return known
    if result.terminal_reason != "api_error":
        return "crashed"
    return "transient" if status is None or status >= 500 else "request"
