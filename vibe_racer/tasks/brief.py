"""`run-brief.md`: the story so far, from facts alone. It can serve as a pull request's description."""

from collections.abc import Callable, Sequence

from vibe_racer.circuits.steps import OBJECTIVE
from vibe_racer.documents import markers, questions
from vibe_racer.tasks.state import State
from vibe_racer.tasks.stops import NOTHING_VERIFIED
from vibe_racer.tasks.task import Task
from vibe_racer.text import escaped, one_line, plural

_RECENT = 15
_FILES = 50
Inert = Callable[[str], str]
"""Keeps a line from users or agents from acting as markup where it is shown."""


def _bullets(items: Sequence[str], inert: Inert) -> str:
    return "\n".join(f"- {inert(item)}" for item in items)


def story(state: State, inert: Inert = escaped) -> str:
    recent = list(state.ledger.history[-_RECENT:])
    folded = state.ledger.steps - len(recent)
    return _bullets(([f"({plural(folded, 'earlier step')} not shown)"] if folded else []) + recent, inert)


def validation(task: Task) -> list[str]:
    state = task.state
    if not state.evidence.checks:
        return ["The checks have not run yet." if task.project.settings.commands.checks else NOTHING_VERIFIED]
    words = {True: "passed", False: "FAILED"}
    before = " (as it did before this task)"
    return [
        f"{words[ok]}: {command}{before if command in state.evidence.tolerated else ''}"
        for command, ok in state.evidence.checks.items()
    ]


def changed_files(paths: list[str], inert: Inert = escaped) -> str:
    return _bullets(paths[:_FILES] + ([f"and {len(paths) - _FILES} more"] if paths[_FILES:] else []), inert)


def cost(state: State) -> str:
    spend = state.ledger.spend
    rows = [f"| {lap} | {s.sessions} | {s.tokens:,} | ${s.usd:.2f} |" for lap, s in spend.items()]
    total = f"| **Total** | {sum(s.sessions for s in spend.values())} | | **${state.cost_usd:.2f}** |"
    return "\n".join(["| Lap | Sessions | Tokens | Cost |", "|---|--:|--:|--:|", *rows, total])


def render(task: Task, changed: list[str], inert: Inert = escaped) -> str:
    state = task.state
    aim = questions.lead(markers.without_completion(task.read(OBJECTIVE)[:20_000]), escaped(state.title))
    reason = state.position.pause_reason or state.position.error_message
    base = inert(state.base.branch or "")
    status = state.review.verdict or (f"{state.stage}: {reason}" if reason else state.stage)
    why = f" ({inert(state.choice.reason)})" if state.choice.reason else ""
    opening = [
        f"# {inert(state.title)}",
        inert(one_line(aim, 400)),
        f"- **Status:** {inert(status)}\n- **Circuit:** {state.choice.name}{why}\n- **Base:** {base}",
    ]
    sections = {
        "Summary": inert(state.review.summary or ""),
        "Open findings": _bullets(state.review.findings, inert),
        "Changed files": changed_files(changed, inert),
        "Validation": _bullets(validation(task), inert),
        "Proof": _bullets(state.evidence.proof, inert),
        "Changed expectations that the operator accepted": _bullets(
            state.evidence.accepted_expectations[:_FILES], inert
        ),
        "Open risks": _bullets(state.review.risks, inert),
        "Steps": story(state, inert),
        "Cost": cost(state),
    }
    parts = [*opening, *(f"## {title}\n\n{body}" for title, body in sections.items() if body)]
    return "\n\n".join(filter(None, parts)) + "\n"
