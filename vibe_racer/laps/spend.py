"""Sharing what is left of a limit between sessions that run at once."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

LOCK = threading.Lock()
LEAST_USD = 0.0001


@dataclass
class Purse:
    spent: float = 0
    promised: float = 0
    """To sessions that are running."""
    holders: int = 0
    parties: int = 0
    """How many may want a session at the same time."""

    def share(self, limit: float | None, spent: float) -> float:
        if limit is None:
            return math.inf
        return (limit - spent - self.promised) / max(1, self.parties - self.holders)

    def promise(self, usd: float) -> None:
        self.promised, self.holders = self.promised + usd, self.holders + 1

    def release(self, usd: float) -> None:
        self.holders -= 1
        self.promised = self.promised - usd if self.holders else 0

    @contextmanager
    def shared_with(self, parties: int) -> Iterator[None]:
        with LOCK:
            self.parties += parties
        try:
            yield
        finally:
            with LOCK:
                self.parties -= parties
