"""Masking secrets line for line. `secrets.mask` alone folds a private key into one, which shifts the rest."""

import re

from vibe_racer import secrets

_KEY_BODY = re.compile(r"[^\w+/=]*+(?:[A-Za-z0-9+/=]|\\n)*+\W*+")


def masked_lines(lines: list[str], margin: int = 0) -> list[str]:
    """The first `margin` characters of each line are not its text, and stay."""
    if not any(secrets.find("\n".join(lines))):
        return lines
    result = []
    in_key = False
    for line in lines:
        text = line[margin:]
        in_key = in_key and bool(_KEY_BODY.fullmatch(text))
        result.append(line[:margin] + ("[masked]" if in_key and text.strip() else secrets.mask(text)))
        if "PRIVATE KEY" in text and "BEGIN" in text:
            in_key = True
    return result


def masked_patch(patch: str) -> str:
    return "\n".join(masked_lines(patch.split("\n"), margin=1))
