"""How a runner ends. It says what should happen, and `engine/apply.py` makes it so."""

from dataclasses import dataclass, field

from vibe_racer.documents.pause import Notice
from vibe_racer.tasks.state import PauseKind
from vibe_racer.tasks.task import Documents


@dataclass(frozen=True)
class Advance:
    """The work so far stands."""

    commit: str | None = None
    """What the commit is called. Without one, the changes go with the next."""
    documents: Documents = field(default_factory=dict)
    to: str | None = None
    """The default is the next step. A step with more to do names itself."""


@dataclass(frozen=True)
class Pause:
    """The operator is needed."""

    kind: PauseKind
    notice: Notice
    documents: Documents = field(default_factory=dict)
    resume_at: str | None = None
    """The default is the step itself."""
    reason: str | None = None
    """Why the work is not merge-ready, for the task's verdict."""
    agent_wrote_it: bool = False
    """The playbook already ends in the agent's own block, which becomes the pause."""


@dataclass(frozen=True)
class SendBack:
    """The work needs another pass: at an earlier step, or at this one."""

    to: str
    by: str
    """The step that is not satisfied."""
    otherwise: Pause | None
    """What happens when the passes are used up. None for a pass that its runner bounds itself."""
    commit: str | None = None
    documents: Documents = field(default_factory=dict)
    may_repeat: bool = True
    """False where the circuit has no way back from this step, so that only the operator can grant a pass."""
    is_counted: bool = True
    """False for a pass that is not taken from the task's limit."""


@dataclass(frozen=True)
class Fail:
    """The step went wrong, and only a retry moves the task."""

    message: str


Outcome = Advance | SendBack | Pause | Fail
