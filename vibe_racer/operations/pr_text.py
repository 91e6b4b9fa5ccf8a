"""What a maintainer reads: a pull request's description, and our replies."""

from collections.abc import Sequence

from vibe_racer.github import addresses
from vibe_racer.github.addresses import Repository
from vibe_racer.github.wording import code, markdown
from vibe_racer.tasks import brief
from vibe_racer.tasks.pull_request import Round
from vibe_racer.tasks.task import Task

_MAX_ITEMS = 30
_MAX_SECTION = 12_000  # GitHub takes 65,536 characters in all


def _bullets(lines: Sequence[str]) -> str:
    shown: list[str] = []
    for line in lines[:_MAX_ITEMS]:
        if sum(map(len, shown)) + len(line) > _MAX_SECTION:
            break
        shown.append(line)
    if more := len(lines) - len(shown):
        shown.append(f"and {more} more")
    return "\n".join(f"- {line}" for line in shown)


def _joined(task: Task, parts: Sequence[str]) -> str:
    """Without the places of this machine, which an agent's words and a check's often name."""
    text = "\n\n".join(filter(None, parts))
    for folder in (task.worktree, task.clean_checkout, task.project.top):
        for spelling in (str(folder), markdown(str(folder))):
            text = text.replace(f"{spelling}/", "")
    return text


def _closing(task: Task, repository: Repository) -> str:
    if not (found := addresses.issue_at(task.state.identity.issue or "")):
        return ""
    home, number = found
    if home.host != repository.host:
        return f"For {markdown(task.state.identity.issue or '')}"
    return f"Closes #{number}" if home.is_same(repository) else f"Closes {home}#{number}"


def _proof(task: Task) -> list[str]:
    state = task.state
    lines = [f"Verdict: {state.review.verdict}", *brief.validation(task), *state.evidence.proof]
    return list(map(markdown, lines))


def _risks(task: Task) -> list[str]:
    state = task.state
    lines = [
        *(f"Left undone: {item}" for item in brief.left_undone(state)),
        *(f"Open finding: {finding}" for finding in state.review.findings),
        *(f"An existing test no longer holds: {test}" for test in state.evidence.accepted_expectations),
        *state.review.risks,
    ]
    return list(map(markdown, lines))


def description(task: Task, paths: Sequence[str], repository: Repository) -> str:
    parts = [
        markdown(brief.description(task.state)),
        _closing(task, repository),
        f"## What changed\n\n{_bullets(list(map(code, paths)))}",
        f"## Proof\n\n{_bullets(_proof(task))}",
        f"## Open risks\n\n{_bullets(_risks(task)) or 'None was reported.'}",
        "Written by Claude through vibe-racer, which ran the checks above itself.",
    ]
    return _joined(task, parts)


def _answer_in_thread(answered: Round, path: str, changed: Sequence[str]) -> str:
    """We know what changed, but not whether that satisfies the reviewer."""
    if not answered.pushed:
        return "The revision that followed this comment changed no code. The conversation has its summary."
    if path in changed:
        return f"{answered.pushed} follows this comment, and changes {code(path)}. Please look again."
    return f"{answered.pushed} follows this comment, but leaves {code(path)} as it was. Please look again."


def account(task: Task) -> tuple[str, ...]:
    """What the builders say that they changed, and where they did not do as they were asked."""
    notes = task.state.handover.notes
    return (*notes.get("changed", ()), *notes.get("departed", ()))


def replies(task: Task, answered: Round, changed: Sequence[str]) -> dict[int | None, str]:
    """By thread, and under None for the conversation."""
    outcome = f"led to {answered.pushed}" if answered.pushed else "changed no code"
    said = [markdown(line.partition(") ")[2]) for line in account(task) if line not in answered.said_before]
    causes = [
        *(f"[a comment]({url})" for url in answered.comments),
        *(f"a comment on {code(thread.path)}" for thread in answered.threads),
        *(f"the failed check {code(name)}" for name in answered.checks),
    ]
    parts = [
        f"Round {answered.number} of automatic revision {outcome}. It took up:",
        _bullets(causes),
        f"The agent's own account:\n\n{_bullets(said)}" if said else "",
        f"What vibe-racer itself then found:\n\n{_bullets(_proof(task))}",
    ]
    found: dict[int | None, str] = {
        t.id: _answer_in_thread(answered, t.path, changed) for t in answered.threads
    }
    return found | {None: _joined(task, parts)}
