"""The buttons for a task, in the order in which they are recommended. Each operation has the last word."""

from dataclasses import dataclass, field, replace

from vibe_racer.circuits.steps import PitStop
from vibe_racer.operations import land, pr, revise, rewind, sync
from vibe_racer.tasks import landings
from vibe_racer.text import one_line, plural
from vibe_racer.web import track
from vibe_racer.web.situation import Situation, is_starting


@dataclass(frozen=True)
class Offer:
    action: str
    label: str
    effect: str
    confirms: bool = False
    takes_note: bool = False
    """Whether an approval hands the note to a lap."""
    offers_sync: bool = False


@dataclass(frozen=True)
class Offers:
    main: list[Offer] = field(default_factory=list)
    more: list[Offer] = field(default_factory=list)
    note: str = ""
    """The hint in the note's field. Without one there is no field."""
    earlier_stops: dict[str, str] = field(default_factory=dict)
    is_checklist: bool = False
    follows: bool = False

    def has(self, action: str) -> bool:
        return any(offer.action == action for offer in [*self.main, *self.more])


_SEND_BACK = Offer("revise", "Send back", "Has it reworked, with your note and your comments.")
_STEER = Offer("revise", "Send note", "Gives your note and your comments to the lap.")
_SAVE = Offer("save", "Save for later", "Writes your answers and ticks to the file, and approves nothing.")
_START = Offer("start", "Start", "Has the worker go on with it.")
_STOP = Offer("stop", "Stop", "Ends the session. The work is kept.")
_RETRY = Offer("retry", "Retry", "Redoes the lap that failed.")
_REWIND = Offer(
    "rewind", "Rewind", "Go back to that pit stop? The later work stays in the branch's history.", True
)
_LABELS = {
    ("verdict", "approve"): "One more pass",
    ("verdict", "accept"): "Accept as it is",
    ("expectations", "approve"): "Restore them",
    ("expectations", "accept"): "Accept the changes",
    ("approval", "approve"): "Approve",
    (None, "approve"): "Approve",
}


def _open_pull_request(view: Situation) -> str:
    pull = view.row.pull
    if pull and pull.state == "open":
        return f"\n\nIts pull request is open, and this does not close it: {pull.url}"
    return ""


def _land(view: Situation, doubt: str) -> Offer:
    base = landings.base_of(view.task)
    standing = view.row.standing
    question = f"Put this on your local {base}, as one commit?{doubt} Nothing is pushed."
    if standing.conflicts:
        files = one_line(", ".join(standing.conflicts))
        question += f"\n\nIt conflicts with {base} in {files}. A paid session will settle the conflicts."
    elif standing.behind:
        question += (
            f"\n\nIt is {plural(standing.behind, 'commit')} behind {base}, which is merged in and checked."
        )
    has_drifted = bool(standing.conflicts or standing.behind)
    if has_drifted:
        question += " The result lands unseen, unless you sync first."
    return Offer("land", "Land", question + _open_pull_request(view), True, offers_sync=has_drifted)


def _drop(view: Situation) -> Offer:
    question = "Abandon this task? Its worktree is removed, and its branch stays."
    return Offer("drop", "Drop", question + _open_pull_request(view), True)


def _deliveries(view: Situation) -> list[Offer]:
    task = view.task
    if land.obstacle(task) or pr.obstacle(task) or view.row.has_landed:
        return []
    doubt = "" if view.row.verdict in ("merge-ready", None) else f" It is {view.row.verdict}."
    to_land = _land(view, doubt)
    if view.row.pull and view.row.pull.state == "open":
        return [Offer("pr", "Update the pull request", f"Push what is new to it?{doubt}", True), to_land]
    return [to_land, Offer("pr", "Open a pull request", f"Push this to GitHub, as one commit?{doubt}", True)]


def _at_a_desk(view: Situation) -> list[Offer]:
    pause_kind = view.task.state.position.pause_kind
    found = []
    for choice in view.row.status.choices:
        if choice.action == "revise":
            found.append(_SEND_BACK)
        elif choice.action in ("approve", "accept"):
            label = _LABELS.get((pause_kind, choice.action), "Resume")
            takes_note = choice.action == "approve" and bool(view.desk and view.desk.takes_note)
            found.append(Offer(choice.action, label, f"This {choice.effect}.", takes_note=takes_note))
    found += _deliveries(view)
    if _SEND_BACK not in found and not revise.obstacle(view.task):
        found.append(_SEND_BACK if view.task.is_over else _STEER)
    return found


def _main(view: Situation) -> list[Offer]:
    kind = view.row.status.kind
    if view.desk:
        return _at_a_desk(view)
    if kind == "running" or (kind == "ready" and is_starting(view.row)):
        return [_STEER, _STOP]
    if kind == "over":
        return [] if view.row.group == "finished" else _deliveries(view)
    return {"ready": [_START, _STEER], "error": [_RETRY, _STEER], "queued": [_STEER]}.get(kind, [])


def _more(view: Situation, has_earlier_stops: bool) -> list[Offer]:
    task = view.task
    if view.row.group == "finished":
        return []
    is_idle = view.row.status.kind != "running"
    found = []
    if view.row.status.kind == "ready" and is_starting(view.row):  # the worker may have died since
        found.append(_START)
    if view.desk and (view.desk.questions or view.desk.items):
        found.append(_SAVE)
    if is_idle and not sync.obstacle(task):
        found.append(Offer("sync", "Sync", f"Merges {landings.base_of(task)} in, and checks the result."))
    found.append(_drop(view))
    if is_idle and has_earlier_stops:
        found.append(_REWIND)
    return found


def of(view: Situation, *, shows_decision: bool) -> Offers:
    """A tab that does not show the decision can send comments back, but can approve nothing."""
    task = view.task
    stops = {name: track.label(task.circuit.step(name)) for name in rewind.earlier_stops(task)}
    is_checklist = isinstance(task.step, PitStop) and task.step.expects == "checklist"
    follows = bool(view.row.pull and view.row.pull.follow)
    offers = Offers(_main(view), _more(view, bool(stops)), "", stops, is_checklist, follows)
    if view.desk and not shows_decision:
        offers = replace(offers, main=[offer for offer in offers.main if offer.action == "revise"], more=[])
    if not offers.has("revise"):
        return offers
    if any(offer.takes_note for offer in offers.main):
        return replace(offers, note="A note for the next lap, or what to change")
    return replace(offers, note="What should change?" if view.desk else "Steer it with a note")
