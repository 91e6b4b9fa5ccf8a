"""What stands of a session's version of a document: all that it had a right to, and no more."""

from dataclasses import dataclass, field

from vibe_racer import files
from vibe_racer.circuits.schema import Circuit
from vibe_racer.circuits.steps import BRIEF, OPERATOR, PLAYBOOK
from vibe_racer.documents import markers, questions
from vibe_racer.documents.table import read_table, reconcile
from vibe_racer.errors import Problem
from vibe_racer.tasks.work_records import AllowedChanges, Versions


@dataclass(frozen=True)
class Mended:
    text: str | None
    undone: list[str] = field(default_factory=list)
    """Each offence, worded to follow "it"."""
    fault: str | None = None
    """Why the lap cannot go on from the session's version."""


def _is_permitted(name: str, versions: Versions, allowed: AllowedChanges, circuit: Circuit) -> bool:
    if allowed.documents is None or versions.latest is None or name in (BRIEF, OPERATOR, *allowed.frozen):
        return False
    if name in allowed.documents:
        return True
    of_other_laps = any(name in step.documents for step in circuit.track)
    if not of_other_laps:
        return True
    return versions.operators is not None and (allowed.may_edit == "any" or name == PLAYBOOK)


def mend(name: str, versions: Versions, allowed: AllowedChanges, circuit: Circuit, shown: object) -> Mended:
    """`shown` is the document's path, for a message."""
    if not _is_permitted(name, versions, allowed, circuit):
        return Mended(versions.operators, [f"changed {name}"])
    before = versions.operators or ""
    text = versions.merged or ""
    if not name.endswith(".md"):
        return Mended(text)
    undone: list[str] = []
    try:
        files.decode(text.encode(), shown)  # for its limit on size
        if name == allowed.questions:
            text = questions.keep_answers(before, text)
        if name == PLAYBOOK and name not in (allowed.documents or []):
            text, undone = reconcile(read_table(before, shown), read_table(text, shown), allowed.row)
        unticked = markers.untick_new(before, text)
    except Problem as problem:
        fault = f"{problem} The session's edit of that file was undone."
        return Mended(versions.operators, [f"left {name} unreadable"], fault=fault)
    if unticked != text:
        undone.append(f"ticked the operator's box in {name}")
    return Mended(unticked, undone)
