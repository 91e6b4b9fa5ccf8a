"""Needing the operator, from deep inside a lap."""

from vibe_racer.documents.pause import Notice
from vibe_racer.errors import Problem
from vibe_racer.tasks.state import PauseKind


class NeedsOperator(Problem):
    """The engine makes a pause of it. Outside the engine it is reported like any other problem."""

    def __init__(self, kind: PauseKind, notice: Notice) -> None:
        super().__init__(f"{notice.why}\n{notice.output}".strip())
        self.kind = kind
        self.notice = notice
