"""The transitions of what laps pass on. They keep it within a fixed size, however long the task runs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from vibe_racer import secrets
from vibe_racer.tasks.state import State, Undone
from vibe_racer.text import one_line

ROOM = {"files": 1400, "learnt": 1400, "changed": 1200, "departed": 1000, "operator": 1600}
"""In characters, for each kind of note. The oldest make way."""
MAX_UNDONE = 12
_MAX_ENTRY = 300
_OVERFLOW = "More was left undone than fits here. `vibe-racer log` has the sessions' final messages."


def _clipped(text: str, limit: int = _MAX_ENTRY) -> str:
    return one_line(secrets.mask(text), limit)


def _fitting(entries: Iterable[str], room: int) -> list[str]:
    """The first that fit together."""
    kept = []
    for entry in entries:
        room -= len(entry)
        if room < 0:
            break
        kept.append(entry)
    return kept


def noted(state: State, kind: str, by: str, texts: Iterable[str]) -> State:
    """One lap can fill two thirds of the room at most, so that it does not push out all that came before."""
    room = ROOM[kind]
    earlier = state.handover.notes.get(kind, ())
    clipped = dict.fromkeys(_clipped(text, room // 2) for text in texts)
    news = [text for text in clipped if not any(entry.endswith(f") {text}") for entry in earlier)]
    added = _fitting((f"({one_line(by, 40)}) {text}" for text in news), room * 2 // 3)
    if not added:
        return state
    kept = _fitting(reversed([*earlier, *added]), room)
    notes = state.handover.notes | {kind: tuple(reversed(kept))}
    return replace(state, handover=replace(state.handover, notes=notes))


def _with_undone(state: State, items: Iterable[Undone]) -> State:
    return replace(state, handover=replace(state.handover, undone=tuple(items)))


def left_undone(state: State, by: str, texts: Iterable[str]) -> State:
    """Only what is settled makes way. When all are open, the last one says that there is more."""
    items = list(state.handover.undone)
    for text in map(_clipped, texts):
        unsettled = [item for item in items if not item.settled]
        what = text if len(unsettled) < MAX_UNDONE - 1 else _OVERFLOW
        if any(item.what == what for item in unsettled):
            continue
        number = max((int(item.id[1:]) for item in items if item.id[1:].isdecimal()), default=0) + 1
        items.append(Undone(f"U{number}", one_line(by, 40), what))
        if len(items) > MAX_UNDONE and (oldest := next((item for item in items if item.settled), None)):
            items.remove(oldest)
    return _with_undone(state, items)


def settled(state: State, by: str, how: Mapping[str, str]) -> State:
    """`how` is by ID."""
    items = []
    for item in state.handover.undone:
        if item.id in how:
            item = replace(item, settled=_clipped(f"{by}: {how[item.id]}", 200))
        items.append(item)
    return _with_undone(state, items)


def undone_accepted(state: State) -> State:
    return _with_undone(state, (replace(item, accepted=not item.settled) for item in state.handover.undone))


def described(state: State, subject: str, description: str) -> State:
    """What is not given stays as it was."""
    change = replace(
        state.change,
        subject=_clipped(subject.strip("`\"' ").removesuffix("."), 100) or state.change.subject,
        description=_clipped(description, 1200) or state.change.description,
    )
    return replace(state, change=change)


def behaviour_kept(state: State, is_kept: bool) -> State:
    return replace(state, change=replace(state.change, keeps_behaviour=is_kept))
