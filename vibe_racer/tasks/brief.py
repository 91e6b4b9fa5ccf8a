"""`run-brief.md`: the description of the change, with its evidence and the story so far."""

from collections.abc import Callable, Iterable, Sequence

from vibe_racer.circuits.steps import OBJECTIVE
from vibe_racer.documents import markers, questions
from vibe_racer.tasks import undone
from vibe_racer.tasks.state import LapCost, State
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
    folded = max(0, state.ledger.steps - len(recent))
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


def subject(state: State) -> str:
    """One line on the whole change, for a maintainer."""
    return state.change.subject or state.title


def description(state: State) -> str:
    """A short paragraph on the whole change. Where no lap wrote one, what the builders said they changed."""
    changed = [
        entry.partition(") ")[2].rstrip(".") + "." for entry in state.handover.notes.get("changed", ())
    ]
    return state.change.description or " ".join(changed)


def left_undone(state: State) -> list[str]:
    """What is missing from the change, whether or not the operator has accepted that."""
    return [undone.as_line(item) for item in state.handover.undone if not item.settled]


def _cached_share(laps: Iterable[LapCost]) -> str:
    counted = list(laps)
    if not (read := sum(lap.input_tokens for lap in counted)):
        return ""
    return f"{sum(lap.cached_tokens for lap in counted) / read:.0%}"


def cost(state: State) -> str:
    spend = state.ledger.spend
    lines = ["| Lap | Sessions | Tokens | Cached input | Cost |", "|---|--:|--:|--:|--:|"]
    for name, lap in spend.items():
        lines.append(
            f"| {name} | {lap.sessions} | {lap.tokens:,} | {_cached_share([lap])} | ${lap.usd:.2f} |"
        )
    sessions = sum(lap.sessions for lap in spend.values())
    lines.append(
        f"| **Total** | {sessions} | | {_cached_share(spend.values())} | **${state.cost_usd:.2f}** |"
    )
    return "\n".join(lines)


def _flakes(state: State) -> list[str]:
    return [
        f"flaky during this task, failing and then passing on the same code: {name}"
        for name in state.evidence.flaky
    ]


def render(task: Task, changed: list[str], inert: Inert = escaped) -> str:
    """First what the change is, then what stands against it, then the evidence, and last how the run went."""
    state = task.state
    aim = questions.lead(markers.without_completion(task.read(OBJECTIVE)[:20_000]), escaped(state.title))
    reason = state.position.pause_reason or state.position.error_message
    status = state.review.verdict or (f"{state.stage}: {reason}" if reason else state.stage)
    why = f" ({inert(state.choice.reason)})" if state.choice.reason else ""
    told = description(state)
    facts = [
        f"- **Status:** {inert(status)}",
        f"- **Asked for:** {inert(one_line(aim or state.title, 400))}",
        f"- **Circuit:** {state.choice.name}{why}",
        f"- **Base:** {inert(state.base.branch or '')}",
    ]
    opening = [f"# {inert(subject(state))}", inert(told), "\n".join(facts)]
    findings = [line for line in state.review.findings if not line.startswith(undone.FINDING)]
    settled = [undone.as_line(item) for item in state.handover.undone if item.settled]
    sections = {
        "Left undone": _bullets(left_undone(state), inert),
        "Open findings": _bullets(findings, inert),
        "Summary of the review": inert(state.review.summary or "") if state.review.summary != told else "",
        "Changed files": changed_files(changed, inert),
        "Departures from the plan": _bullets(state.handover.notes.get("departed", ()), inert),
        "Left undone at first, and settled since": _bullets(settled, inert),
        "Validation": _bullets([*validation(task), *_flakes(state)], inert),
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
