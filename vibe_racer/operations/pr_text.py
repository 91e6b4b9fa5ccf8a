"""What a maintainer reads: a pull request's description, and our replies."""

import re
from collections.abc import Sequence

from vibe_racer.circuits.steps import OBJECTIVE
from vibe_racer.documents import markers, questions
from vibe_racer.github import addresses, following
from vibe_racer.github.addresses import Repository
from vibe_racer.github.wording import code, markdown
from vibe_racer.tasks import brief, transcript
from vibe_racer.tasks.pull_request import Round
from vibe_racer.tasks.task import Task
from vibe_racer.text import escaped, one_line

_MAX_ITEMS = 30
_MAX_ANSWERS = 6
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


def _is_an_older_failure(task: Task, line: str) -> bool:
    return bool(task.state.evidence.tolerated) and "as it did before this task" in line


def _proof(task: Task) -> list[str]:
    """A check that fails on the base too is named once, and neither in the verdict nor as a risk."""
    state = task.state
    older = state.evidence.tolerated
    verdict = str(state.review.verdict)
    if older:
        commands = "|".join(map(re.escape, sorted(older, key=len, reverse=True)))
        verdict = re.sub(rf"(?:; )?failing as before this task: (?:(?:, )?(?:{commands}))+", "", verdict)
        verdict = verdict.replace(" ()", "").replace("(; ", "(")
    checks = [line for line in brief.validation(task) if not _is_an_older_failure(task, line)]
    return [
        *map(markdown, [f"Verdict: {verdict}", *checks, *state.evidence.proof]),
        *(f"An older failure, which the base has too: {code(command)}" for command in older),
    ]


def _risks(task: Task) -> list[str]:
    state = task.state
    lines = [
        *(f"Left undone: {item}" for item in brief.left_undone(state)),
        *(f"Open finding: {finding}" for finding in state.review.findings),
        *(f"An existing test no longer holds: {test}" for test in state.evidence.accepted_expectations),
        *(risk for risk in state.review.risks if not _is_an_older_failure(task, risk)),
    ]
    return list(map(markdown, lines))


def _aim(task: Task) -> str:
    """For a change that no lap described. An issue's objective begins with words that are for the laps."""
    state = task.state
    objective = markers.without_completion(task.read(OBJECTIVE)[:20_000])
    lead = questions.lead(objective, escaped(state.title))
    if state.identity.issue and state.identity.issue in lead:
        lead = ""
    return f"Asked for: {one_line(lead or state.title, 1200)}"


def description(task: Task, paths: Sequence[str], repository: Repository) -> str:
    parts = [
        markdown(brief.description(task.state) or _aim(task)),
        _closing(task, repository),
        f"## What changed\n\n{_bullets(list(map(code, paths)))}",
        f"## Proof\n\n{_bullets(_proof(task))}",
        f"## Open risks\n\n{_bullets(_risks(task)) or 'None was reported.'}",
        "Written by Claude through vibe-racer, which ran the checks above itself.",
    ]
    return _joined(task, parts)


def account(task: Task) -> tuple[str, ...]:
    """What the builders say that they changed, and where they did not do as they were asked."""
    notes = task.state.handover.notes
    return (*notes.get("changed", ()), *notes.get("departed", ()))


def _new(entries: Sequence[str], before: Sequence[str]) -> list[str]:
    """Without the name of its lap, with which each begins."""
    return [entry.partition(") ")[2] for entry in entries if entry not in before]


def changes_since(task: Task, said_before: Sequence[str]) -> str:
    """For a commit's body."""
    changes = _new(task.state.handover.notes.get("changed", ()), said_before)
    return _joined(task, [" ".join(change.rstrip(".") + "." for change in changes)])


def _answers(task: Task, answered: Round) -> dict[int | None, list[str]]:
    """What the builder answered, by thread, and under None for the conversation."""
    events = transcript.replay(task, lambda: False)
    given = following.answers(e.text for e in events if e.kind == "text" and e.at >= answered.began)
    found: dict[int | None, list[str]] = {}
    for index, place in enumerate(answered.places):
        if answer := given.get(following.label(answered.number, index)):
            found.setdefault(place, []).append(markdown(answer))
    return found


def _in_thread(answered: Round, path: str, changed: Sequence[str], answers: list[str]) -> list[str]:
    """The builder's word, and then what we know for ourselves."""
    if not answered.pushed:
        fact = "No code was changed."
    elif path in changed:
        fact = f"{answered.pushed} follows this comment, and changes {code(path)}."
    else:
        fact = f"{answered.pushed} follows this comment, and leaves {code(path)} as it was."
    if answers:
        return [*answers[:_MAX_ANSWERS], fact]
    return [f"{fact} The summary of round {answered.number} is in the conversation."]


def _summary(task: Task, answered: Round, answers: list[str]) -> list[str]:
    said = list(map(markdown, _new(account(task), answered.said_before)))
    if not answered.pushed:
        words = (answers or said)[:_MAX_ANSWERS]
        return [*words, f"Round {answered.number} of automatic revision changed no code."]
    causes = [
        *(f"[a comment]({url})" for url in answered.comments),
        *(f"a comment on {code(thread.path)}" for thread in answered.threads),
        *(f"the failed check {code(name)}" for name in answered.checks),
    ]
    return [
        *answers[:_MAX_ANSWERS],
        f"Round {answered.number} of automatic revision led to {answered.pushed}. It took up:",
        _bullets(causes),
        f"The agent's own account:\n\n{_bullets(said)}" if said else "",
        f"What vibe-racer itself then found:\n\n{_bullets(_proof(task))}",
    ]


def replies(task: Task, answered: Round, changed: Sequence[str]) -> dict[int | None, str]:
    """By thread, and under None for the conversation, unless the threads' replies say all that there is."""
    answers = _answers(task, answered)
    found: dict[int | None, list[str]] = {
        thread.id: _in_thread(answered, thread.path, changed, answers.get(thread.id, []))
        for thread in answered.threads
    }
    if answered.pushed or answered.comments or answered.checks or found.keys() - answers.keys():
        found[None] = _summary(task, answered, answers.get(None, []))
    return {place: _joined(task, parts) for place, parts in found.items()}
