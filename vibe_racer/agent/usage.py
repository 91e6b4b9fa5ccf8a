"""Counting tokens as they stream, and pricing them for a session that dies before its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
# Each kind's price, as a multiple of plain input's.
_WEIGHTS = dict(zip((*_INPUT, "output_tokens"), (1, 1.25, 0.1, 5), strict=True))
# Dollars for a million tokens of plain input, on the dear side.
_PRICES = {"haiku": 1.0, "sonnet": 3.0, "opus": 5.0}
_PRICE_OF_OTHERS = 10.0
_CHARACTERS_PER_TOKEN = 4


@dataclass
class _Reply:
    price: float
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_WEIGHTS, 0))
    streamed: int = 0
    """Characters that have arrived, until the API gives their number of tokens."""

    @property
    def streamed_usd(self) -> float:
        return self.streamed // _CHARACTERS_PER_TOKEN * _WEIGHTS["output_tokens"] * self.price / 1e6

    @property
    def usd(self) -> float:
        weighted = sum(self.counts[name] * weight for name, weight in _WEIGHTS.items())
        return weighted * self.price / 1e6 + self.streamed_usd


class Meter:
    """The API gives a reply's input at its start, and its output only at its end."""

    def __init__(self) -> None:
        self._replies: dict[str | None, _Reply] = {}
        self._streaming: str | None = None

    def count(self, reply: str | None, model: str, usage: Mapping[str, Any]) -> None:
        """A reply may be reported many times, each with its figures so far."""
        price = next((price for family, price in _PRICES.items() if family in model), _PRICE_OF_OTHERS)
        counts = self._replies.setdefault(reply, _Reply(price)).counts
        for name in counts:
            counts[name] = max(counts[name], usage.get(name) or 0)

    def follow(self, event: Mapping[str, Any]) -> None:
        """One event of the API's stream."""
        kind = event.get("type")
        if kind == "message_start":
            message = event["message"]
            self._streaming = message.get("id")
            self.count(self._streaming, message.get("model") or "", message.get("usage") or {})
        elif reply := self._replies.get(self._streaming):
            if kind == "content_block_delta":
                parts = (event["delta"].get(name) or "" for name in ("text", "thinking", "partial_json"))
                reply.streamed += sum(map(len, parts))
            elif kind == "message_delta":
                reply.streamed = 0
                self.count(self._streaming, "", event.get("usage") or {})

    def _sum(self, *names: str) -> int:
        return sum(reply.counts[name] for reply in self._replies.values() for name in names)

    @property
    def usd(self) -> float:
        return sum(reply.usd for reply in self._replies.values())

    @property
    def unfinished_usd(self) -> float:
        """Of output that was cut off. It is billed, and the binary never learns how much it was."""
        return sum(reply.streamed_usd for reply in self._replies.values())

    @property
    def tokens(self) -> int:
        return self._sum(*_WEIGHTS)

    @property
    def input_tokens(self) -> int:
        return self._sum(*_INPUT)

    @property
    def cached_tokens(self) -> int:
        return self._sum("cache_read_input_tokens")
