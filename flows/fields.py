"""The fields of the Resume form, and what a reply says in them.

A reply may come from a tab that showed an older form, and Prefect does not say which. So the names carry
it: the decision's has the desk's fingerprint, and an answer's or an item's a digest of its value in the file.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from vibe_racer import secrets
from vibe_racer.circuits import steps
from vibe_racer.documents.answering import tidy
from vibe_racer.operations.desk import Choice, Desk
from vibe_racer.text import one_line

Typed = dict[str, str | bool]
NOTE = "note"
OBJECTIVE = "objective"
SAVE = "Save, and decide later"
SEND_CODE_BACK = "Send the code back"
LABELS: dict[Choice, str] = {
    "approve": "Approve",
    "revise": "Send back",
    "accept": "Accept",
    "land": "Land",
}
_BULLET = re.compile(r"^[ \t]*+(?:[-*+][ \t]|(?=\d+[.)][ \t]))", re.M)


def _digest(value: object) -> str:
    return f"{zlib.crc32(ascii(tidy(value) if isinstance(value, str) else value).encode()):08x}"


def _names(kind: str, entries: Iterable[tuple[str, str | bool]]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for title, value in entries:
        seen[title] += 1  # two may have the same words
        names.append(f"{kind}_{_digest((title, seen[title]))}_{_digest(value)}")
    return names


def of_answers(desk: Desk) -> list[str]:
    return _names("answer", [(question.title, secrets.mask(question.answer)) for question in desk.questions])


def of_items(desk: Desk) -> list[str]:
    return _names("item", [(item.text, item.ticked) for item in desk.items])


def of_decision(desk: Desk) -> str:
    return f"decision_{desk.fingerprint}"


def of_texts(desk: Desk) -> list[str]:
    """The fields that start empty."""
    return [OBJECTIVE, NOTE] if desk.file == steps.OBJECTIVE else [NOTE]


def emptied(desk: Desk, reply: Mapping[str, object]) -> dict[str, str]:
    """By field, the questions whose answer was wiped out. The UI does not send an empty field."""
    return {
        name: question.title
        for name, question in zip(of_answers(desk), desk.questions, strict=True)
        if question.answer and not str(reply.get(name) or "").strip()
    }


def typed_in(reply: Mapping[str, object]) -> Typed:
    """The texts, and each answer and item that is not as the form that showed it had it from the file."""
    typed: Typed = {}
    for name, value in reply.items():
        if name in (NOTE, OBJECTIVE) and isinstance(value, str) and value.strip():
            typed[name] = tidy(value)
        is_field = name.startswith("item_")
        if name.startswith("answer_"):
            is_field = isinstance(value, str) and bool(value.strip())
        if is_field and isinstance(value, str | bool) and not name.endswith(_digest(value)):
            typed[name] = value
    return typed


def _source(name: str, typed: Typed) -> str | None:
    """Which of `typed` fills this field in. It may have been typed while the file said something else."""
    subject = name.rpartition("_")[0]
    earlier = (other for other in typed if other.rpartition("_")[0] == subject)
    return name if name in typed else next(earlier, None)


def unplaced(desk: Desk, typed: Typed) -> list[str]:
    """The texts that were typed for questions which the desk no longer has."""
    placed = {*of_texts(desk), *(_source(name, typed) for name in of_answers(desk))}
    return [value for name, value in typed.items() if name not in placed and isinstance(value, str)]


def _field(kind: str, title: str, default: str | bool, description: str = "") -> dict[str, Any]:
    # The UI shows a description as one plain paragraph, so a list needs marks that stand out in a line.
    description = _BULLET.sub("• ", description)
    return {
        "type": kind,
        "title": one_line(secrets.mask(title), 300),
        "default": default,
        "description": one_line(secrets.mask(description), 1500),
    }


def _effects(desk: Desk, has_landed: bool) -> dict[str, str]:
    """What each decision does, by its label."""
    effects = {LABELS[choice]: effect for choice, effect in desk.choices.items()}
    if desk.file and "land" in desk.choices:  # a checklist, where it is not plain what goes back
        effects[LABELS["revise"]] = "has this list written again"
        effects[SEND_CODE_BACK] = "has the code changed"
    if has_landed:
        effects.pop(LABELS["land"], None)
    return effects


def schema(desk: Desk, typed: Typed, *, has_landed: bool = False) -> dict[str, Any]:
    """As JSON Schema. `typed` comes back in its fields."""
    fields = {}
    for name, question in zip(of_answers(desk), desk.questions, strict=True):
        fields[name] = _field("string", question.title, secrets.mask(question.answer), question.explanation)
        if source := _source(name, typed):
            said = f"This is what you typed, and any decision writes it. The file says: {question.answer}"
            fields[name] = _field("string", question.title, typed[source], said)
    for name, item in zip(of_items(desk), desk.items, strict=True):
        source = _source(name, typed)
        fields[name] = _field("boolean", item.text, typed[source] if source else item.ticked)
    if OBJECTIVE in of_texts(desk):
        about = f"What you want and why, and what must not change. It is added to {desk.file}."
        fields[OBJECTIVE] = _field("string", "Add to the objective", typed.get(OBJECTIVE, ""), about)
    about_note = "For the next lap, or what is to change when you send it back."
    fields[NOTE] = _field("string", "Note", typed.get(NOTE, ""), about_note)
    effects = _effects(desk, has_landed)
    about = " ".join(f"{label}: {effect}." for label, effect in effects.items())
    fields[of_decision(desk)] = _field("string", "Decision", SAVE, about) | {"enum": [SAVE, *effects]}
    return {
        "type": "object",
        "title": "",
        "properties": {name: field | {"position": n} for n, (name, field) in enumerate(fields.items())},
        # No text is required: the server would refuse an empty one itself, by the field's cryptic name.
        "required": [*of_items(desk), of_decision(desk)],
    }
