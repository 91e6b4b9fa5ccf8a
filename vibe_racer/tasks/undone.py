"""Work that a builder left undone. It keeps a task from being merge-ready until someone has dealt with it."""

from vibe_racer.tasks.state import State, Undone
from vibe_racer.text import plural

FINDING = "Left undone: "


def still_open(state: State) -> list[Undone]:
    return [item for item in state.handover.undone if not (item.settled or item.accepted)]


def accepted(state: State) -> list[Undone]:
    """What the operator has chosen to do without."""
    return [item for item in state.handover.undone if item.accepted and not item.settled]


def as_line(item: Undone) -> str:
    line = f"{item.id}, from {item.by}: {item.what}"
    if item.settled:
        return f"{line} (Settled by {item.settled})"
    return f"{line} (The operator accepted that.)" if item.accepted else line


def as_findings(state: State) -> list[str]:
    return [FINDING + as_line(item) for item in still_open(state)]


def qualified(state: State, verdict: str) -> str:
    """The verdict on work that passes the gate. Without a part of it, that is never merge-ready."""
    if not (waived := accepted(state)):
        return verdict
    opening = f"accepted by the operator with {plural(len(waived), 'thing')} left undone"
    if verdict.startswith("merge-ready"):
        return opening + verdict.removeprefix("merge-ready")
    return f"{opening}, and {verdict}"
