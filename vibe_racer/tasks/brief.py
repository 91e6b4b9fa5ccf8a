"""`run-brief.md`: the story so far, from facts alone. It can serve as a pull request's description."""

from collections.abc import Callable

from vibe_racer.circuits.schema import OBJECTIVE
from vibe_racer.documents import markers, questions
from vibe_racer.tasks.state import State
from vibe_racer.tasks.stops import NOTHING_VERIFIED
from vibe_racer.tasks.task import Task
from vibe_racer.text import escaped, one_line, plural

_RECENT, _FILES = 15, 50
Inert = Callable[[str], str]
"""Keeps a line from users or agents from acting as markup where it is shown."""


def _bullets(items: list[str], inert: Inert) -> str:
    return "\n".join(f"- {inert(item)}" for item in items)


def story(state: State, inert: Inert = escaped) -> str:
    recent = state.history[-_RECENT:]
    folded = state.steps - len(recent)
    return _bullets(([f"({plural(folded, 'earlier step')} not shown)"] if folded else []) + recent, inert)


def validation(task: Task) -> list[str]:
    state = task.state
    if not state.checks:
        return ["The checks have not run yet." if task.project.settings.commands.checks else NOTHING_VERIFIED]
    words = {True: "passed", False: "FAILED"}
    before = " (as it did before this task)"
    return [
        f"{words[ok]}: {command}{before if command in state.tolerated else ''}"
        for command, ok in state.checks.items()
    ]


def changed_files(paths: list[str], inert: Inert = escaped) -> str:
    return _bullets(paths[:_FILES] + ([f"and {len(paths) - _FILES} more"] if paths[_FILES:] else []), inert)


def cost(state: State) -> str:
    rows = [f"| {lap} | {s.sessions} | {s.tokens:,} | ${s.usd:.2f} |" for lap, s in state.spend.items()]
    total = f"| **Total** | {sum(s.sessions for s in state.spend.values())} | | **${state.cost_usd:.2f}** |"
    return "\n".join(["| Lap | Sessions | Tokens | Cost |", "|---|--:|--:|--:|", *rows, total])


def render(task: Task, changed: list[str], inert: Inert = escaped) -> str:
    state = task.state
    aim = questions.lead(markers.without_completion(task.read(OBJECTIVE)[:20_000]), escaped(state.title))
    reason = state.operator_reason or state.error_message
    status = state.verdict or (f"{state.stage}: {reason}" if reason else state.stage)
    why = f" ({inert(state.circuit_reason)})" if state.circuit_reason else ""
    opening = [
        f"# {inert(state.title)}",
        inert(one_line(aim, 400)),
        f"- **Status:** {inert(status)}\n- **Circuit:** {state.circuit}{why}\n"
        f"- **Base:** {inert(state.base_branch or '')}",
    ]
    sections = {
        "Summary": inert(state.summary or ""),
        "Open findings": _bullets(state.findings, inert),
        "Changed files": changed_files(changed, inert),
        "Validation": _bullets(validation(task), inert),
        "Open risks": _bullets(state.risks, inert),
        "Steps": story(state, inert),
        "Cost": cost(state),
    }
    parts = [*opening, *(f"## {title}\n\n{body}" for title, body in sections.items() if body)]
    return "\n\n".join(filter(None, parts)) + "\n"
