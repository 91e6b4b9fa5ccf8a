"""A task's documents on the page: with the stop's fields in place, and a revision's changes marked."""

import re
from dataclasses import dataclass

from markupsafe import Markup

from vibe_racer.circuits.steps import BRIEF, OBJECTIVE, OPERATOR, PLAYBOOK, PitStop
from vibe_racer.documents import markers, pause
from vibe_racer.documents.scan import Document, box_in, scan
from vibe_racer.errors import Problem
from vibe_racer.git import versions
from vibe_racer.operations import desk as desks
from vibe_racer.operations.desk import Desk
from vibe_racer.tasks.task import Task
from vibe_racer.web import inert, markdown, rendering, revisions
from vibe_racer.web.markdown import Mark
from vibe_racer.workspace.lifecycle import OPERATOR_EDITS

_MAX_CHARACTERS = 200_000
_MAX_DOCUMENTS = 40
_CUT = "This document is too long for a page, so only its beginning is shown. Read the rest in an editor."
_CHECKS = "Checks run by the pipeline"
_HOW_TO_RESUME = re.compile(
    r"When every box above is ticked, run `vibe-racer drive`[.]( The work is on the branch `[^ ]+`[.])?"
)
_MARGIN = re.compile(r"[ \t]*(?:[-*+][ \t]+)?")


@dataclass(frozen=True)
class Paper:
    name: str
    html: Markup
    is_open: bool
    changes: int
    warning: str | None


def _lines(task: Task, document: Document, part: range | None = None) -> list[str]:
    """Each keeps its number. Markers in our own words are left out, since the buttons stand for them."""
    ours = {markers.RESUME, *(markers.advance_text(stop.marker) for stop in task.circuit.of_kind(PitStop))}
    hidden = {box.line for box in document.boxes if markers.is_marker(box) and box.text in ours}
    if document.headings and document.headings[-1].text == "Complete" and hidden:
        hidden.add(document.headings[-1].line)
    after = [n + 2 for n in hidden if n + 2 < len(document.plain)]
    hidden |= {n for n in after if _HOW_TO_RESUME.fullmatch(document.plain[n])}
    lines = []
    room = _MAX_CHARACTERS
    for number, line in enumerate(document.plain):
        is_shown = number not in hidden and (part is None or number in part)
        lines.append(line[:room] if is_shown else "")
        room -= len(lines[-1]) + is_shown
        if room <= 0:
            break
    return inert.shown_lines(lines)


def _marks(task: Task, name: str, lines: list[str]) -> dict[int, Mark]:
    # These are written anew as the work goes on, which is no revision.
    signs_off = isinstance(task.step, PitStop) and task.step.expects == "sign_off"
    if name in (BRIEF, OPERATOR) or (name == PLAYBOOK and not signs_off) or not task.state.base.commit:
        return {}
    commits = f"{task.state.base.commit}..{task.branch}"
    before = versions.before_last_lap(task.project.top, commits, f"{task.plan_dir}/{name}", OPERATOR_EDITS)
    try:
        return revisions.marks(_lines(task, scan(before.decode(errors="replace"))), lines) if before else {}
    except Problem:  # that version was past the limits of a document
        return {}


def _with_fields(lines: list[str], desk: Desk) -> tuple[list[str], dict[int, Markup]]:
    """With a slot for each answer and each box, and what goes in the slots."""
    result = list(lines)
    slots: dict[int, Markup] = {}

    def field(**values: object) -> str:
        slots[len(slots)] = Markup(rendering.text("fields.html", scope=desk.file, **values))
        return markdown.slot(len(slots) - 1)

    for index, question in enumerate(desk.questions):
        slot = field(index=index, question=question)
        for line in range(question.lines.start, min(question.lines.stop, len(lines))):
            margin = _MARGIN.match(lines[line])
            result[line] = margin[0] + slot if margin and line == question.lines.start else ""
    for index, item in enumerate(desk.items):
        slot = field(index=index, item=item)
        if item.line < len(lines) and (box := box_in(lines[item.line], item.line)):
            opening = lines[item.line][: box.span[0] - 1].removesuffix("\\")
            result[item.line] = f"{opening}{slot} {box.text}"
    return result, slots


def _checks_heading(task: Task, document: Document) -> int | None:
    """At the review, the checks and the proof stand beside the report, so its own copy is folded."""
    if not (isinstance(task.step, PitStop) and task.step.expects == "review"):
        return None
    return max((heading.line for heading in document.headings if heading.text == _CHECKS), default=None)


def _paper(
    task: Task, name: str, text: str, *, is_open: bool, desk: Desk | None = None, part: range | None = None
) -> Paper:
    document = scan(text, task.shown(name))
    lines = _lines(task, document, part)
    marks = _marks(task, name, lines)
    lines, slots = _with_fields(lines, desk) if desk else (lines, {})
    is_cut = sum(len(document.plain[n]) + 1 for n in part or range(len(document.plain))) > _MAX_CHARACTERS
    folded = _checks_heading(task, document) if desk else None
    return Paper(
        name, markdown.render(lines, slots, marks, folded), is_open, len(marks), _CUT if is_cut else None
    )


def of_desk(task: Task, desk: Desk) -> list[Paper]:
    """Those of the decision. At a pause, what is asked of the operator comes before the rest of its file."""
    found: list[Paper] = []
    for name, text in desk.documents.items():
        block = pause.last_block(scan(text)) if name == desk.file and task.step is None else None
        if block:
            found.insert(0, _paper(task, name, text, is_open=True, desk=desk, part=block.lines))
            if name == PLAYBOOK:
                found.append(_paper(task, name, text, is_open=False, part=range(block.lines.start)))
        else:
            found.append(
                _paper(task, name, text, is_open=name != BRIEF, desk=desk if name == desk.file else None)
            )
    return found


def of_objective(task: Task) -> list[Paper]:
    text = desks.document(task, OBJECTIVE)
    return [_paper(task, OBJECTIVE, text, is_open=True)] if text else []


def of_folder(task: Task) -> tuple[list[Paper], list[str]]:
    """All of them, and what is wrong with those that cannot be read."""
    names = sorted(path.name for path in task.folder.glob("[!.]*.md"))
    found = []
    problems = []
    for name in names[:_MAX_DOCUMENTS]:
        try:
            if (text := desks.document(task, name)) is not None:
                found.append(_paper(task, name, text, is_open=False))
        except Problem as problem:
            problems.append(str(problem))
    if names[_MAX_DOCUMENTS:]:
        problems.append(f"Only the first {_MAX_DOCUMENTS} of {len(names)} documents are shown.")
    return found, problems
