"""Text from users and agents, made fit to show: without secrets, and with nothing hidden in it."""

import re

from vibe_racer import secrets
from vibe_racer.documents.masking import masked_lines

# Controls, characters without width, and those that make a browser draw text in another order than it has.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufdd0\ufdd1"
    "\u200b\u2060-\u2064\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    """A reviewer must see that such a character is there, so it is named and not dropped."""
    return _UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def shown(text: str) -> str:
    return visible(secrets.mask(text))


def shown_lines(lines: list[str]) -> list[str]:
    return [visible(line) for line in masked_lines(lines)]
