"""How hard the model thinks: as the settings say, and one level more for each attempt that failed."""

from typing import get_args

from vibe_racer.settings import Effort

LEVELS: tuple[Effort, ...] = get_args(Effort)
_UNTIL_SEEN: Effort = "medium"


def choose(configured: Effort | None, usual: str | None, failed_attempts: int) -> Effort | None:
    """None leaves it to Claude. `usual` is what Claude chose when it was last left to."""
    if failed_attempts < 1:
        return configured
    first = configured or next((level for level in LEVELS if level == usual), _UNTIL_SEEN)
    return LEVELS[min(LEVELS.index(first) + failed_attempts, len(LEVELS) - 1)]
