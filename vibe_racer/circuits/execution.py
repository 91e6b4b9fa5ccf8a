"""What the execution lap does next, with its bounds on stalls and on sessions."""

from dataclasses import dataclass
from typing import Literal

from vibe_racer.documents.table import Row

MAX_STALLS = 2

Action = Literal["work", "repair", "verify", "finish", "gate", "declared", "stalled", "backstop"]


@dataclass(frozen=True)
class Attempt:
    """The piece of work in hand. It is saved before each session, so a crash cannot skip its checks."""

    row: str
    stalls: int = 0
    failed_passes: int = 0
    blocks: int = 0
    """How many pause blocks the playbook had at the start. One more is the agent's."""


@dataclass(frozen=True)
class Move:
    action: Action
    row: Row | None = None


def session_limit(rows: list[Row]) -> int:
    return sum(not row.operator and row.status != "done" for row in rows) * MAX_STALLS + 2


def trailing_operator_rows(rows: list[Row]) -> list[Row]:
    """The operator rows that no agent milestone follows."""
    last_agent = max((index for index, row in enumerate(rows) if not row.operator), default=-1)
    return rows[last_agent + 1 :]


def next_move(rows: list[Row], attempt: Attempt | None, resumed_at: str | None, sessions_left: int) -> Move:
    held = next((row for row in rows if attempt and row.key == attempt.row.casefold()), None)
    if held and held.status == "done":
        return Move("verify", held)
    unfinished = [row for row in rows if row.status != "done"]
    if set(unfinished) <= set(trailing_operator_rows(rows)):
        return Move("finish")
    # A session may add a row above its own; that must not wipe its count.
    row = held or unfinished[0]
    if row.operator:
        return Move("gate", row)
    if row.status == "needs_operator":
        return Move("declared", row)
    if attempt and held:
        if attempt.failed_passes:
            return Move("repair", row)
        was_resumed = row.key == (resumed_at or "").casefold()
        if attempt.stalls >= (1 if was_resumed else MAX_STALLS):
            return Move("stalled", row)
    return Move("work" if sessions_left > 0 else "backstop", row)
