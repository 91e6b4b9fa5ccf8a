"""Why a session failed. A failure counts as passing only where the SDK's fields say that it does."""

import re

from claude_agent_sdk import RateLimitInfo, ResultMessage

from vibe_racer.agent.request import Failure

_BY_SUBTYPE: dict[str, Failure | None] = {
    "error_max_turns": "turns",
    "error_max_budget_usd": "budget",
    "error_max_structured_output_retries": None,  # the caller sees that there is no structured output
}
_BY_ERROR: dict[str, Failure] = {
    "authentication_failed": "login",
    "cloud_credential_error": "login",
    "billing_error": "credit",
    "max_output_tokens": "too_much",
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
# Under an API key, only its words tell a 429 that wants money from one that wants patience.
_WANTS_MONEY = re.compile(r"\bcredits?\b|extra usage|billing|spend(?:ing)? limit", re.I)


def _wants_money(result: ResultMessage, limit: RateLimitInfo | None) -> bool:
    if limit and limit.rate_limit_type == "overage":
        return True
    if limit and limit.resets_at:
        return False
    return bool(_WANTS_MONEY.search(result.result or ""))


def classify(result: ResultMessage, error: str | None, limit: RateLimitInfo | None) -> Failure | None:
    """`error` is that of the last reply, and `limit` the one that rejected the last request."""
    if result.subtype in _BY_SUBTYPE:
        return _BY_SUBTYPE[result.subtype]
    if not result.is_error:
        return None
    if result.stop_reason == "refusal":
        return "refused"
    if result.terminal_reason == "prompt_too_long":
        return "too_long"
    status = result.api_error_status or 0
    known = _BY_ERROR.get(error or "") or _BY_STATUS.get(status)
    if known == "usage_limit" and _wants_money(result, limit):
        return "credit"
    if known:
        return known
    if result.terminal_reason != "api_error":
        return "crashed"
    return "transient" if status >= 500 else "request"
