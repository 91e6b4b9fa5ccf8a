"""A scripted model that knows which lap it is on, from the heading of its prompt."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from vibe_racer.rehearsal.api import Answer, Json, Request, Responder, text, tool_use

_HEADING = re.compile(r"^# (.+)\n\n(?:Task \d+: .*\nTask folder: `(.+)/`|Search this project)", re.M)


@dataclass(frozen=True)
class Turn:
    request: Request
    lap: str
    """In lower case, such as "design review", "milestone m1" or "step: plan"."""
    folder: str
    prompt: str
    step: int
    """How many replies this prompt has had."""

    @property
    def row(self) -> str:
        return self.lap.removeprefix("milestone ").upper()

    @property
    def given(self) -> str:
        """All that the conversation has been told, wherever that stands."""
        return "\n".join([self.request.system, *self.request.prompts])


Script = Callable[[Turn], list[Answer]]


def turn_of(request: Request) -> Turn:
    replies = 0
    for message in reversed(request.body["messages"]):
        replies += message["role"] == "assistant"
        content = message["content"] if message["role"] == "user" else ""
        prompt = (
            content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)
        )
        if heading := _HEADING.search(prompt):
            lap = heading[1].lower().partition(" (")[0]
            return Turn(request, lap, heading[2] or "", prompt[heading.start() :], replies)
    return Turn(request, "", "", "", replies)


def play(scripts: Mapping[str, Script]) -> Responder:
    """A lap's script is found by its whole name, or else by its first word."""

    def respond(request: Request) -> Answer:
        turn = turn_of(request)
        answers = (scripts.get(turn.lap) or scripts[turn.lap.partition(" ")[0]])(turn)
        return answers[turn.step] if turn.step < len(answers) else [text("Done.")]

    return respond


def write(path: str, content: str) -> Json:
    return tool_use("Write", file_path=path, content=content)


def bash(command: str) -> Json:
    return tool_use("Bash", command=command)


def set_status(turn: Turn, status: str = "done") -> list[Json]:
    """The calls that set this milestone's row, as the conversation last had it."""
    path = f"{turn.folder}/04_execute.md"
    open_row = re.compile(rf"^\+?((?!-\|)\W*{turn.row}\W.*?\b(?:pending|in_progress)\b)", re.M | re.I)
    rows = (open_row.findall(text) for text in (turn.prompt, *reversed(turn.request.prompts)))
    row = next(filter(None, rows))[0]
    changed = re.sub(r"(?i)(?:pending|in_progress)$", status, row)
    return [
        tool_use("Read", file_path=path, limit=1),
        tool_use("Edit", file_path=path, old_string=row, new_string=changed),
    ]
